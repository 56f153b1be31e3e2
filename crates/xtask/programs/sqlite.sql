-- Each statement ends its line. Small pages make the B-trees split and merge often.
PRAGMA page_size = 512;
PRAGMA auto_vacuum = FULL;
PRAGMA foreign_keys = ON;

CREATE TABLE shop(id INTEGER PRIMARY KEY, name TEXT UNIQUE COLLATE NOCASE, parent REFERENCES shop);
CREATE TABLE sale(
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  shop INTEGER NOT NULL REFERENCES shop ON DELETE CASCADE,
  units INTEGER CHECK (units > -50), price REAL, day TEXT, note BLOB,
  total REAL AS (units * price));
CREATE TABLE audit(kind TEXT, shop INTEGER, n INTEGER, PRIMARY KEY (kind, shop)) WITHOUT ROWID;
CREATE TRIGGER count_deletes AFTER DELETE ON sale BEGIN
  INSERT INTO audit VALUES ('delete', old.shop, 1) ON CONFLICT DO UPDATE SET n = n + 1;
END;

WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 20)
INSERT INTO shop SELECT i, printf('Shop %c%02d', char(65 + i * 7 % 26), i), nullif(i / 3, 0) FROM n;
WITH RECURSIVE n(i, r) AS (VALUES (1, 1) UNION ALL SELECT i + 1, r * 48271 % 2147483647 FROM n WHERE i < 2500)
INSERT INTO sale(shop, units, price, day, note)
SELECT r % 20 + 1, r / 20 % 100 - 10, r % 4000 / 16.0, date('2020-01-01', (r % 900) || ' days'),
  CASE WHEN i % 97 = 0 THEN zeroblob(r % 3000) WHEN i % 3 THEN hex(r) END FROM n;
CREATE INDEX by_shop ON sale(shop, day DESC);
CREATE INDEX large ON sale(abs(units)) WHERE price > 200;
ANALYZE;

SELECT count(*), count(note), sum(units), total(total), avg(price), min(day), max(length(note)) FROM sale;
SELECT name, count(*), round(avg(total), 3), count(DISTINCT units) FROM shop JOIN sale ON shop.id = sale.shop
  GROUP BY name HAVING sum(units) > 4500 ORDER BY 3 DESC;
SELECT a.name, b.name FROM shop a FULL JOIN shop b ON b.parent = a.id AND b.id % 4 = 0 ORDER BY a.id, b.id LIMIT 12 OFFSET 10;
SELECT id, units FROM sale WHERE price > 200 AND abs(units) BETWEEN 3 AND 4 OR id IN (7, 77, 777) ORDER BY id;
SELECT name FROM shop WHERE NOT EXISTS (SELECT 1 FROM sale WHERE shop = shop.id AND total > 20000) ORDER BY name;
SELECT units FROM sale WHERE shop = 1 INTERSECT SELECT units FROM sale WHERE shop = 2
  EXCEPT SELECT id FROM shop UNION SELECT 0.5 ORDER BY 1 LIMIT 15;
SELECT day, rank() OVER w, sum(units) OVER (w ROWS 2 PRECEDING), lag(price) OVER w, ntile(4) OVER w, cume_dist() OVER w
  FROM sale WHERE shop = 5 WINDOW w AS (ORDER BY day, id) LIMIT 10;
WITH RECURSIVE up(id, path) AS (SELECT 20, '' UNION ALL SELECT parent, path || '/' || name FROM up JOIN shop USING (id))
SELECT path FROM up;
EXPLAIN QUERY PLAN SELECT * FROM sale JOIN shop ON shop.id = sale.shop WHERE name = 'shop h01' ORDER BY day;

SELECT 9223372036854775807 + 1, -9223372036854775808 / -1, 7 / 2, -7 % 3, 1 / 0, 1 << 63, -8 >> 1, ~5, 3037000500 * 3037000500;
SELECT 0.1 + 0.2, 1e308 * 10, 4.9e-324, round(-2.5), CAST(1e19 AS INTEGER), CAST('12.5e1x' AS REAL), 9007199254740993 > 9007199254740992.0;
SELECT printf('%5d|%-8s|%,d|%.3f|%e|%g|%x|%q', 42, 'left', 1234567890, 3.14159, 12345.678, 1e-5, 255, 'it''s');
SELECT upper('straße'), length('größe'), substr('größe', -3, 2), instr('banana', 'nan'), replace('banana', 'an', 'AN'),
  trim('..x..', '.'), unicode('€'), quote(x'00ff'), 'Abc' LIKE 'a_C%', 'abc' GLOB '[a-c]*[^x]', typeof(1 + '1.0');
SELECT datetime(1234567890, 'unixepoch'), julianday('2000-01-01 12:00'), date('2024-01-31', '+1 month', 'weekday 0'),
  strftime('%j %W %H:%M:%f', '2021-07-04 05:06:07.891'), timediff('2024-03-01', '2021-12-25');
SELECT json_set('{"a":[1,2.5,{"b":null}]}', '$.a[2].b', 'x\y', '$.c', json('[true]')), json(jsonb('{k:0x10,}')), '[1,[2,3]]' ->> '$[1][0]';
SELECT fullkey, type, atom FROM json_tree((SELECT json_group_object(name, json_array(id, parent)) FROM shop WHERE id < 4));

BEGIN;
UPDATE sale SET units = units + 1, note = note || note WHERE id % 5 = 0;
SAVEPOINT before_closing;
DELETE FROM sale WHERE price < 150;
SELECT count(*), (SELECT sum(n) FROM audit) FROM sale;
ROLLBACK TO before_closing;
DELETE FROM shop WHERE id > 17 RETURNING name;
COMMIT;
SELECT * FROM audit;

INSERT INTO shop VALUES (99, 'SHOP H01', NULL);
INSERT INTO sale(shop) VALUES (1000);
UPDATE sale SET units = -units;
SELECT sum(9223372036854775807) FROM shop;
SELECT missing FROM shop;
SELECT FROM WHERE;

CREATE VIEW monthly AS SELECT substr(day, 1, 7) AS month, sum(total) AS takings FROM sale GROUP BY 1;
ALTER TABLE sale RENAME COLUMN day TO sold_on;
ALTER TABLE sale DROP COLUMN note;
DROP INDEX large;
VACUUM;
SELECT sql FROM sqlite_schema WHERE name = 'monthly';
SELECT group_concat(month || '=' || takings, ' ' ORDER BY takings DESC) FROM monthly;
PRAGMA integrity_check;
PRAGMA page_count;
