"""What words, numbers, prices, places and dates mean, in the languages of `vocabulary.toml`."""

from browsergate.extract.language.numbers import CURRENCY_SIGN, currencies_of, numbers_in, sums_in
from browsergate.extract.language.places import REGION_CODE, kind_of_place, names_a_place
from browsergate.extract.language.prices import PERIODS, PRICE_WORDS, Price, is_price_tag, is_qualifier, stand_in
from browsergate.extract.language.vocabulary import concepts, names_a_plan, sequence, words
