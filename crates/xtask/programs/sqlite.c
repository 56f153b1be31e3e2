/* Runs an SQL script on a database in memory. Prints every row and every error. */
#include <stdio.h>
#include <string.h>

#include "sqlite3.h"

static void run(sqlite3 *db, const char *sql) {
  sqlite3_stmt *statement;
  int status = sqlite3_prepare_v2(db, sql, -1, &statement, NULL);
  if (status == SQLITE_OK && statement) {
    while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
      for (int i = 0; i < sqlite3_column_count(statement); i++) {
        const unsigned char *text = sqlite3_column_text(statement, i);
        printf("%s%s", i ? "|" : "", text ? (const char *)text : "NULL");
      }
      putchar('\n');
    }
  }
  if (status != SQLITE_OK && status != SQLITE_DONE) printf("error: %s\n", sqlite3_errmsg(db));
  sqlite3_finalize(statement);
}

int main(int argc, char **argv) {
  static char sql[1 << 14];
  sqlite3 *db;
  FILE *script = argc == 2 ? fopen(argv[1], "r") : NULL;
  if (!script || sqlite3_open(":memory:", &db) != SQLITE_OK) return 1;

  /* One statement at a time, so that the script goes on after an error. */
  for (size_t used = 0; fgets(sql + used, sizeof sql - used, script); used = strlen(sql)) {
    if (sqlite3_complete(sql)) {
      run(db, sql);
      sql[0] = 0;
    }
  }
  char *summary = sqlite3_mprintf("%d changes, %.3f, %lld, %Q", sqlite3_total_changes(db), 2.0 / 3,
                                  sqlite3_last_insert_rowid(db), "it's done");
  puts(summary);
  sqlite3_free(summary);
  return sqlite3_close(db) != SQLITE_OK;
}
