-- include hosts.part
SELECT replace(kind, '_', ' '), host, message FROM findings
WHERE kind <> 'note' AND iif(host IS NULL, run = (SELECT max(run) FROM latest),
                             (run, host) IN (SELECT run, host FROM latest))
ORDER BY kind DESC, host
