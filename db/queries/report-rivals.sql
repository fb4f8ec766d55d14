-- include series.part
SELECT algorithm, bytes, min(seconds), NULL, NULL, choice FROM choices GROUP BY algorithm, bytes
