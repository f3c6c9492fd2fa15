"""Prints invented addresses as JSON Lines, for masking.ts. Needs `pip install mimesis`."""

import json

from mimesis import Address, Locale

LOCALES = "en en-gb fr de de-at es it pt pt-br nl pl sv da no fi cs hu ru uk el tr ja zh ko".split()
WHOLE = {
    "en": "{street}, {city}, {state} {postcode}",
    "en-gb": "{street}, {city} {postcode}",
    "ru": "{street}, {city}, {postcode}",
    "uk": "{street}, {city}, {postcode}",
    "ja": "{state}{city}{street}",
    "zh": "{city}{street}",
    "ko": "{city} {street}",
}

for locale in LOCALES:
    source = Address(Locale(locale), seed=7)
    for _ in range(200):
        street, postcode, city = source.address(), source.postal_code(), source.city()
        state = source.state(abbr=locale == "en")
        layout = WHOLE.get(locale, "{street}, {postcode} {city}")
        whole = layout.format(street=street, postcode=postcode, city=city, state=state)
        print(json.dumps({"locale": locale, "street": street, "whole": whole}))
