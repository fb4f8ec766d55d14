-- include threads.part
SELECT label, messages_per_second, detail FROM rates WHERE messages_per_second > 0
