// Sphinx's usual weights, except that generated pages come after the pages that explain a term.
var Scorer = {
  objNameMatch: 11,
  objPartialMatch: 6,
  objPrio: { 0: 15, 1: 5, 2: -5 },
  objPrioDefault: 0,
  title: 15,
  partialTitle: 7,
  term: 5,
  partialTerm: 2,
  score: ([page, , , , score]) => (/reference\/(api\/|commands)/.test(page) ? score / 10 : score),
};
