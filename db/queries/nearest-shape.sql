-- include chosen.part
SELECT nodes, ppn FROM chosen
ORDER BY factor(nodes, :near_nodes) * factor(ppn, :near_ppn), nodes DESC, ppn DESC LIMIT 1
