"""BM25 over issues' words, by tantivy."""

from heapq import nlargest
from math import log

from tantivy import Document, FieldType, Index, Occur, Query, SchemaBuilder

from rules.duplicates.choice import TextHits
from rules.duplicates.known import KnownIssue

HITS = 30  # a judgement: three times what is ranked, as other clues reorder them
MAX_QUERY_WORDS = 40  # the rarest; a search's time grows with the words and with how common they are
TITLE_BOOST = 2.0  # for a word of the searching report's title
COMMON_SHARE, COMMON_FLOOR = 0.05, 10  # a word is common above both this share of the issues and this many
WRITER_BYTES = 15_000_000  # the least that tantivy takes


class TextIndex:
    """Changes wait until the next search, so that any number of them cost one commit."""

    def __init__(self) -> None:
        builder = SchemaBuilder()
        builder.add_integer_field("number", indexed=True, fast=True)
        builder.add_text_field("words", tokenizer_name="whitespace", index_option="freq")
        self._schema = builder.build()
        self._index = Index(self._schema)
        self._index.config_reader("manual")
        self._writer = self._index.writer(WRITER_BYTES, num_threads=1)
        self._changed = False

    def add(self, number: int, words: str) -> None:
        document = Document()
        document.add_integer("number", number)
        document.add_text("words", words)
        self._writer.add_document(document)
        self._changed = True

    def remove(self, number: int) -> None:
        self._writer.delete_documents_by_term("number", number)
        self._changed = True

    def search(self, known: KnownIssue, below: int | None, *, is_added: bool) -> TextHits:
        if self._changed:
            self._writer.commit()
            self._index.reload()
            self._changed = False
        searcher = self._index.searcher()
        total = searcher.num_docs
        in_title = set(known.title_words.split())
        # Counted as if the report had not been added, which is how it is searched with on arrival.
        others = {word: searcher.doc_freq("words", word) - is_added for word in dict.fromkeys(known.text_words.split())}
        boosts = {word: TITLE_BOOST if word in in_title else 1.0 for word in others}
        weights = {word: boosts[word] * _rarity(count + is_added or 1, total) for word, count in others.items()}
        chosen = nlargest(MAX_QUERY_WORDS, (word for word in others if others[word] > 0), key=weights.__getitem__)
        if not chosen:
            return TextHits()

        terms = [
            Query.boost_query(Query.term_query(self._schema, "words", word, "freq"), boosts[word]) for word in chosen
        ]
        query = Query.boolean_query([(Occur.Should, term) for term in terms])
        if below is not None:
            earlier = Query.range_query(self._schema, "number", FieldType.Integer, None, below - 1)
            query = query.and_must_match(Query.const_score_query(earlier, 0))
        hits = searcher.search(query, HITS, count=False).hits
        numbers = searcher.fast_field_values("number", [address for _, address in hits])
        full_match = sum(nlargest(MAX_QUERY_WORDS, weights.values()))
        return TextHits(
            {int(number or 0): score / full_match for number, (score, _) in zip(numbers, hits, strict=True)},
            {word for word, count in others.items() if count > max(COMMON_SHARE * total, COMMON_FLOOR)},
        )


def _rarity(count: int, total: int) -> float:
    """What BM25 gives one occurrence of a word in a text of average length. A count includes deleted issues."""
    return log(1 + (max(total - count, 0) + 0.5) / (count + 0.5))
