// Sphinx ranks a page by its best single word. This scorer first lists the sections whose heading
// has all the words of the query, then an API entry with exactly that name, then the other pages, and
// then the rest of the generated references.
var Scorer = {
  // Sphinx's default weights.
  objNameMatch: 11,
  objPartialMatch: 6,
  objPrio: { 0: 15, 1: 5, 2: -5 },
  objPrioDefault: 0,
  title: 15,
  partialTitle: 7,
  term: 5,
  partialTerm: 2,

  score(result) {
    const [page, title, anchor, description, score] = result;
    if (description && `.${title}`.endsWith(`.${searchQuery()}`)) return 50;
    if (/reference\/(api\/|commands)/.test(page)) return score / 100;
    const [heading] = matchingHeadings(page, anchor);
    if (!heading) return score;
    if (!anchor && heading.id) {
      result[1] += ` > ${heading.title}`;
      result[2] = `#${heading.id}`;
    }
    return 100 - heading.title.length / 10;
  },
};

function searchQuery() {
  return new URLSearchParams(location.search).get("q").trim();
}

// Return the headings of a page that have every word of the query, with the shortest first.
function matchingHeadings(page, anchor) {
  const stemmer = new Stemmer();
  const stems = (text) => splitQuery(text.toLowerCase()).map((word) => stemmer.stemWord(word));
  const query = stems(searchQuery());
  const { alltitles, docnames } = Search._index;
  return Object.entries(alltitles)
    .flatMap(([title, places]) => places.map(([file, id]) => ({ title, file, id })))
    .filter(({ file, id }) => docnames[file] === page && (!anchor || anchor === `#${id}`))
    .filter(({ title }) => query.every((word) => stems(title).includes(word)))
    .sort((a, b) => a.title.length - b.title.length);
}
