-- Inserts, indexes, joins, sorts and updates, for timing the database.
CREATE TABLE item(id INTEGER PRIMARY KEY, kind INTEGER, price REAL, name TEXT);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 120000)
INSERT INTO item SELECT i, i * 7919 % 1000, i * 31 % 977 / 4.0, printf('item %x', i * 2654435761 % 1000003) FROM n;
CREATE INDEX by_kind ON item(kind, price);
CREATE INDEX by_name ON item(name);
SELECT count(*), sum(n) FROM (SELECT kind, count(DISTINCT name) AS n FROM item GROUP BY kind);
SELECT count(*), sum(b.price) FROM item a JOIN item b ON b.kind = a.kind WHERE a.id % 40 = 0 AND b.price > a.price;
SELECT name FROM item WHERE name LIKE '%ab%' ORDER BY price DESC, name LIMIT 2;
UPDATE item SET price = price * 1.5, name = upper(name) WHERE kind % 3 = 0;
SELECT max(r) FROM (SELECT rank() OVER (PARTITION BY kind ORDER BY price) AS r FROM item);
DELETE FROM item WHERE id % 2 = 1;
SELECT count(*), total(price) FROM item;
