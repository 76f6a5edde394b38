/** How the computation of a name came to a node: a set of these bits. */
export const VIA = { start: 1, content: 2, labelledBy: 4, label: 8, caption: 16, describedBy: 32, hiddenReference: 64 };
