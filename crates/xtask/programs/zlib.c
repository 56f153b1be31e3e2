/* Round trips through zlib at each level and strategy. Prints sizes and checksums. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "zlib.h"

enum { SIZE = 120000, ROOM = 2 * SIZE };
static unsigned char plain[SIZE], packed[ROOM], unpacked[ROOM];

#define CHECK(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

/* Words, runs, far repeats and noise, so that every kind of block and match occurs. */
static void make_input(void) {
  static const char *words[] = {"match ", "table ", "rule ", "opcode ", "register\n", "bank, "};
  unsigned long long state = 1;
  for (int at = 0; at < SIZE;) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    unsigned draw = state >> 33, kind = at > 90000 && at < 100000 ? 0 : draw % 8;
    const char *word = words[draw / 8 % 6];
    int length = kind == 0 ? 1 : kind < 3 ? draw / 8 % 70 : strlen(word);
    for (int i = 0; i < length && at < SIZE; i++, at++)
      plain[at] = kind < 2 ? draw >> 8 : kind == 2 ? plain[at - at % (draw % 30000 + 1)] : word[i];
  }
}

static unsigned lesser(unsigned a, unsigned b) { return a < b ? a : b; }

/* `step` bounds each call's output, so that the streams must stop and resume. */
static unsigned round_trip(int level, int window, int strategy, unsigned step) {
  z_stream out = {.next_in = plain, .avail_in = SIZE / 2, .next_out = packed, .avail_out = ROOM};
  CHECK(deflateInit2(&out, level, Z_DEFLATED, window, 8, strategy) == Z_OK);
  if (window == 15) CHECK(deflateSetDictionary(&out, plain + 500, 2000) == Z_OK);
  CHECK(deflate(&out, Z_SYNC_FLUSH) == Z_OK);
  out.avail_in = SIZE - SIZE / 2;
  int status;
  do {
    out.avail_out = lesser(step, ROOM - out.total_out);
  } while ((status = deflate(&out, Z_FINISH)) == Z_OK);
  CHECK(status == Z_STREAM_END && deflateEnd(&out) == Z_OK);

  z_stream in = {.next_in = packed, .avail_in = out.total_out, .next_out = unpacked};
  memset(unpacked, 0, ROOM);
  CHECK(inflateInit2(&in, window) == Z_OK);
  do {
    in.avail_out = lesser(step, ROOM - in.total_out);
    status = inflate(&in, Z_NO_FLUSH);
    if (status == Z_NEED_DICT) status = inflateSetDictionary(&in, plain + 500, 2000);
  } while (status == Z_OK);
  CHECK(status == Z_STREAM_END && inflateEnd(&in) == Z_OK);
  CHECK(in.total_out == SIZE && memcmp(plain, unpacked, SIZE) == 0);
  printf("level %d window %d strategy %d: %lu bytes, crc %08lx\n", level, window, strategy,
         out.total_out, crc32(0, packed, out.total_out));
  return out.total_out;
}

static void damaged_streams(void) {
  uLongf size = ROOM;
  CHECK(compress2(packed, &size, plain, SIZE / 8, 6) == Z_OK);
  for (unsigned at = 0; at < size; at = at * 3 / 2 + 1) {
    uLongf room = ROOM;
    packed[at] ^= 0x24;
    int status = uncompress(unpacked, &room, packed, size);
    printf("damage at %u: %s after %lu bytes\n", at, zError(status), room);
    packed[at] ^= 0x24;
  }
}

static void gzip_file(void) {
  int file = fileno(tmpfile());
  gzFile out = gzdopen(dup(file), "wb7");
  CHECK(gzprintf(out, "%d %s %.3f %lld\n", -7, "variadic", 2.5, 1LL << 40) > 0);
  CHECK(gzwrite(out, plain, SIZE) == SIZE && gzclose(out) == Z_OK);
  CHECK(lseek(file, 0, SEEK_SET) == 0);
  gzFile in = gzdopen(file, "rb");
  char line[80];
  CHECK(gzgets(in, line, sizeof line) && gzseek(in, 1000, SEEK_CUR) > 0);
  CHECK(gzread(in, unpacked, ROOM) == SIZE - 1000 && gzclose(in) == Z_OK);
  CHECK(memcmp(plain + 1000, unpacked, SIZE - 1000) == 0);
  fputs(line, stdout);
}

static int count_output(void *total, unsigned char *bytes, unsigned size) {
  *(uLong *)total = adler32(*(uLong *)total, bytes, size);
  return 0;
}

static void callback_inflate(void) {
  static unsigned char window[1 << 15];
  z_stream in = {.next_in = packed, .avail_in = round_trip(6, -15, Z_DEFAULT_STRATEGY, ROOM)};
  uLong sum = 1;
  CHECK(inflateBackInit(&in, 15, window) == Z_OK);
  CHECK(inflateBack(&in, NULL, NULL, count_output, &sum) == Z_STREAM_END);
  CHECK(inflateBackEnd(&in) == Z_OK && sum == adler32(1, plain, SIZE));
}

int main(void) {
  make_input();
  uLong crc = crc32_combine(crc32(0, plain, 777), crc32(0, plain + 777, SIZE - 777), SIZE - 777);
  uLong adler = adler32_combine(adler32(1, plain, 9), adler32(1, plain + 9, SIZE - 9), SIZE - 9);
  printf("crc %08lx adler %08lx\n", crc, adler);
  CHECK(crc == crc32(0, plain, SIZE) && adler == adler32(1, plain, SIZE));

  for (int level = 0; level <= 9; level++)
    round_trip(level, level % 2 ? 15 : 31, Z_DEFAULT_STRATEGY, level % 3 ? ROOM : 61);
  for (int strategy = Z_FILTERED; strategy <= Z_FIXED; strategy++) round_trip(6, 10, strategy, 4096);
  damaged_streams();
  gzip_file();
  callback_inflate();
  return 0;
}
