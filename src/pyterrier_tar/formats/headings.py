"""What people call the columns of a table of records. Compare them through ``tables.column_key``."""

LABELS = (
    *('label', 'decision', 'relevant', 'relevance', 'included', 'include', 'label_included', 'screening decision'),
    *('final_included', 'asreview_label', 'included/excluded', 'include/exclude', 'response'),
)
IDS = ('docno', 'doc_id', 'record_id', 'id', 'openalex_id', 'pmid', 'pubmed id')
TITLES = ('title', 'primary_title', 'article title', 'document title', 'headline')
TEXTS = ('text', 'abstract', 'abstract note', 'notes_abstract', 'body', 'contents', 'content')
TOPICS = ('qid', 'query_id', 'topic', 'topic_id')
