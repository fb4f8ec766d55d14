-- include chosen.part
-- The runs behind the figures whose probe found the nodes busy.
SELECT run, message FROM findings
WHERE kind = 'noisy_node' AND message LIKE '%timings are unreliable' AND run IN (SELECT run FROM chosen) ORDER BY run
