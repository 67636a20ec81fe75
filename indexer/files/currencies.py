"""Currency signs, words and codes, to ISO 4217 codes."""

from functools import lru_cache

from haggler.errors import InvalidInput
from haggler.money import decimals

# "signs = the currencies that use them". A sign with several needs --currency, unless it is in _USUALLY.
_SIGNS = """
    $ dollar dollars = USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP UYU DOP BRL JMD TTD BBD BND FJD NAD XCD
    £ pound pounds quid = GBP EGP GIP LBP; ¥ = JPY CNY; € euro euros = EUR
    rs ₨ rupee rupees = PKR INR LKR NPR MUR SCR; kr :- = SEK NOK DKK ISK; dh dhs = AED MAD
    peso pesos = MXN PHP ARS CLP COP UYU DOP; ₱ = PHP; ₹ = INR; rp rupiah = IDR; rm = MYR; r = ZAR
    us$ u$s = USD; c$ ca$ can$ = CAD; a$ au$ = AUD; nz$ = NZD; s$ sg$ = SGD; hk$ = HKD; nt$ = TWD; mx$ = MXN
    r$ = BRL; ₴ грн = UAH; ₽ руб рублей = RUB BYN; р = RUB BYN; ₸ тг тенге = KZT; лв = BGN; сум = UZS
    zł zl = PLN; kč = CZK; ft = HUF; lei = RON MDL; fr sfr = CHF; ₺ tl = TRY; ₪ = ILS; ₾ = GEL; ₼ = AZN
    円 yen = JPY; 元 rmb cn¥ = CNY; ₩ 원 = KRW; ₫ đ = VND; ฿ baht บาท = THB; ৳ tk = BDT; ₦ = NGN; ksh = KES
    gh₵ ₵ = GHS; s/ = PEN; ֏ = AMD
"""
_CURRENCIES = {
    sign: tuple(codes.split())
    for entry in _SIGNS.strip().replace("\n", ";").split(";")
    for signs, _, codes in [entry.partition("=")]
    for sign in signs.split()
}
_USUALLY = frozenset({"USD", "GBP", "RUB", "RON"})
_ALSO_WORDS = frozenset({"all", "top", "try", "cup", "pen", "mad", "bob", "gel", "sos", "mop", "bam", "std"})


@lru_cache(maxsize=4096)
def currencies_of(sign: str) -> tuple[str, ...]:
    """Every currency that a sign, word or code can stand for; none if it is not one."""
    if known := _CURRENCIES.get(sign.casefold().rstrip(".")):
        return known
    sign = sign.removesuffix("$")  # "CAD$"
    if len(sign) != 3 or not sign.isalpha() or (sign.lower() in _ALSO_WORDS and not sign.isupper()):
        return ()
    try:
        decimals(sign.upper())
    except InvalidInput:
        return ()
    return (sign.upper(),)


def currency_of(signs: tuple[str, ...], hint: str) -> str | None:
    """The currency that all of a row's signs stand for, or None if they disagree.

    Where several fit, `hint` settles it if it is among them.
    """
    fitting = [code for code in currencies_of(signs[0]) if all(code in currencies_of(sign) for sign in signs)]
    if not fitting:
        return None
    if hint in fitting:
        return hint
    if len(fitting) > 1 and fitting[0] not in _USUALLY:
        choices = f"{', '.join(fitting[:-1])} or {fitting[-1]}"
        raise InvalidInput(f'"{signs[0]}" could be {choices}: say which, as in --currency {fitting[0]}')
    return fitting[0]
