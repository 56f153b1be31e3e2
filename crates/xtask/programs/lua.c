/* Runs each Lua script named on the command line, in a state of its own. */
#include <stdio.h>

#include "lauxlib.h"
#include "lua.h"
#include "lualib.h"

/* Enough arguments of each kind to overflow both sets of argument registers. */
static int format_many(lua_State *L) {
  double x = luaL_checknumber(L, 1);
  int n = (int)luaL_checkinteger(L, 2);
  lua_pushfstring(L, "%f %d %f %d %f %d %f %d %f %d %f %d %f %d %f %d %f %s %f %I %c", x, n, x + 1,
                  n + 1, x + 2, n + 2, x + 3, n + 3, x + 4, n + 4, x + 5, n + 5, x + 6, n + 6,
                  x + 7, n + 7, x + 8, "text", x + 9, (lua_Integer)n * 10000000000, 'z');
  return 1;
}

static int run(const char *path) {
  static char text[1 << 16];
  FILE *file = fopen(path, "rb");
  if (!file) return perror(path), 1;
  size_t size = fread(text, 1, sizeof text, file);
  fclose(file);
  if (size == sizeof text) return fprintf(stderr, "%s is too long\n", path), 1;

  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  lua_register(L, "format_many", format_many);
  /* Error messages hold the chunk's name, so the path must stay out of it. */
  int failed = luaL_loadbuffer(L, text, size, "=script") || lua_pcall(L, 0, 0, 0);
  if (failed) fprintf(stderr, "%s: %s\n", path, lua_tostring(L, -1));
  lua_close(L);
  return failed;
}

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++)
    if (run(argv[i])) return 1;
  return 0;
}
