"""The parsed page that fields, lists and templates all read: its lines, its boxes and its markup."""

from browsergate.extract.page.markup import Entity, script_data, text_of, type_of
from browsergate.extract.page.outline import DomBox, PageOutline, Span, TextLine
from browsergate.extract.page.page_type import folder_of, host_name, page_type, path_of
from browsergate.extract.page.parsed_page import ParsedPage, Source, read_source
from browsergate.extract.page.style import Style
