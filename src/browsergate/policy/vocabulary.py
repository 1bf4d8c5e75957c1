"""The words by which APIs name reading and changing, and how a name is split into words."""

import re

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*")
_MAX_NAME_LENGTH = 300


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def split_words(name: str) -> list[str]:
    """The lower-case words of a name in camelCase, snake_case, kebab-case or prose."""
    return [word.lower() for word in _WORD.findall(name[:_MAX_NAME_LENGTH])]


# Verbs that change something, and that are seldom anything else in the name of an operation.
CHANGE_VERBS = word_set("""
    abort accept ack acknowledge acquire activate add adjust allocate alter amend append apply approve assign attach
    authorize ban buy cancel claim clean cleanup clear clone close confirm consume convert copy create deactivate
    decline decrement del delete dequeue destroy detach disable disconnect discard dismiss drop duplicate edit enable
    enqueue enrol enroll erase evict expire flush forget generate hide ignore increment init initialize insert install
    invalidate invite join kick kill leave lock logout mark merge migrate modify move mutate mutation mute overwrite
    patch pause pay persist pop promote provision prune publish purge put rebuild refresh regenerate register reindex
    reject remember remove rename renew reopen reorder replace resend reserve reset restart restore resume retry revert
    revoke rm rollback rotate save send set signout stop submit subscribe suspend swap sync terminate toggle touch
    truncate undelete undo unarchive unassign unban unblock unfollow uninstall unlike unlink unlock unmute unpin
    unpublish unset unshare unstar unsubscribe update upgrade upload upsert vacuum wipe withdraw write
""")

# Words that change something as verbs, but name a thing in `getOrder` or `/comment/list`.
CHANGE_NOUNS = word_set("""
    archive backup block book bookmark build charge checkout comment commit complete connect deploy download empty
    execute export favorite favourite flag follow fork grant import index launch like link log login new order pin post
    process purchase push rate react record refund release reply report run schedule share sign snapshot star start
    store tag track transfer trash trigger vote watch
""")

# Verbs that read, wherever they stand in a name.
READ_VERBS = word_set("get describe lookup retrieve find browse mget msearch")

# Words that read when they lead a name or are all of it. In `saveSearch` or `mailing_list` they name a thing.
READ_WORDS = word_set("""
    list search query count filter aggregate autocomplete typeahead suggest opensearch explain compare exists paginate
    similar facet facets scroll
    buscar consultar listar recherche rechercher suche suchen
""")
READ_PHRASES = frozenset({"query range", "run query", "check exists", "check existence", "check availability"})

# Words for working on what is sent and handing it back.
COMPUTING_WORDS = word_set("preview markdown markup parse tokenize spellcheck diff expandtemplates")
# `validate` and `format` may change a thing, unless it is one of these.
SOURCE_TEXT_NOUNS = word_set("query expression sql syntax regex formula")

# Words that read only in a request that has nothing to store: one that sends ids, filters and paging alone.
WEAK_READ_WORDS = word_set("""
    fetch show info detail details history timeline feed stats statistics summary results suggestions
    recommend discover scan select ids data metadata
""")

# Words that may stand before the verb.
VERB_PREFIXES = word_set("batch bulk multi ajax api web do quick advanced global full facet async")

# What is got only by making it or using it up: `get_token`, `getNextJob`, `get-started`, `getAndDelete`.
CONSUMED_NOUNS = word_set("""
    token tokens ticket otp credential credentials lease next new presigned signed nonce started quote demo touch and or
""")

# Words beside which a search, a list or a filter is a thing that is stored.
STORED_NOUNS = word_set("""
    saved settings setting preferences preference prefs config configuration favorite favorites favourite favourites
    bookmark bookmarks pin pinned star share export recent subscriptions subscription watchlist state track tracking
    telemetry history alert alerts job jobs schedule click feedback synonyms views
    templates template presets layout layouts sets rules definitions terms keywords
""")

# Fields that carry something to keep: the text of a new thing, or the details of a person.
CONTENT_FIELDS = word_set("title description comment note message content subject password email phone")
# Fields that a read may select by, but that more often name or fill a new thing.
NAMING_FIELDS = word_set("name label displayname body value values items entries enabled")

PAGING_WORDS = word_set("limit offset page size cursor skip take top rows results")
FILTER_WORDS = word_set("q query queries search term terms keyword keywords filter filters where")

# The words of fields that choose what is read.
SELECTING_WORDS = (
    PAGING_WORDS
    | FILTER_WORDS
    | word_set("""
    id ids uuid uid sort order by direction fields columns include exclude expand with from to start end max per after
    before since until first last lang language locale token csrf nonce
""")
)

# A lower-case name may run its words together, as in `deleteall` or `savesearch`.
_RUN_TOGETHER = re.compile(
    r"^(?:add(?!r|on|it)|set(?!t|s)|save(?!d)|edit(?!or|ion)|clear|send|mark(?!et|down|up|er))."
    r"|(?:delete|remove|create|update|destroy|purge|upsert|insert|cancel|submit|upload)(?!d|ed|led|ted|s$|r)"
)


def is_change_verb(word: str) -> bool:
    return word in CHANGE_VERBS or bool(_RUN_TOGETHER.search(word))


def has_change_verb(name: str) -> bool:
    return any(map(is_change_verb, split_words(name)))
