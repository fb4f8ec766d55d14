SELECT v.name AS view, (SELECT group_concat(name, ', ') FROM pragma_table_info(v.name)) AS columns
FROM sqlite_master v WHERE v.type = 'view' ORDER BY v.name
