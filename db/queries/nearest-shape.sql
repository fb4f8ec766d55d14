-- include chosen.part
SELECT nodes, ppn FROM chosen
ORDER BY (nodes = 1) <> (:near_nodes = 1), factor(nodes, :near_nodes) * factor(ppn, :near_ppn), nodes DESC, ppn DESC LIMIT 1
