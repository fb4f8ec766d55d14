-- include threads.part
SELECT label, collectives_per_second, detail FROM rates WHERE collectives_per_second > 0
