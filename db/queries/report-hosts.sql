-- include hosts.part
SELECT host, ifnull(fabric_host, host), group_concat(message, '; '), bytes_per_second, latency_seconds,
       work_seconds, noise_share
FROM latest LEFT JOIN troubles USING (run, host) GROUP BY host ORDER BY leaf, length(host), host
