"""The largest input that Haggler takes. Each limit is well above real use."""

TITLE_CHARS = 1_000
DESCRIPTION_CHARS = 100_000
FIELD_CHARS = 4_000  # an id, link, category, condition, or an attribute's name or value
ATTRIBUTES = 200
PHOTOS = 24
PHOTO_BYTES = 32 * 2**20
PHOTO_PIXELS = 64_000_000
AMOUNT = 10**14
BATCH_ITEMS = 1_000
COMPARABLES = 256
MESSAGE_BYTES = 128 * 2**20
