"""Abbreviations in any language but English: which full stops are theirs, and how some are read aloud."""

import re
from functools import cache

from corpus.text.forms import base_language, lowercase
from corpus.text.languages import cldr
from corpus.text.languages.function_words import function_words

# No library says how an abbreviation is read, so these are the commonest that are read in full.
_READ_AS = {
    "cs": "např.=například,tzv.=takzvaný|takzvaná|takzvané,tj.=to jest,tzn.=to znamená,atd.=a tak dále,"
    "apod.=a podobně,č.=číslo,str.=strana|straně,sv.=svatý|svatého,dr.=doktor,ing.=inženýr,kč=korun",
    "da": "f.eks.=for eksempel,bl.a.=blandt andet,dvs.=det vil sige,osv.=og så videre,ca.=cirka,nr.=nummer,"
    "hr.=herre,kl.=klokken,kr.=kroner,d.=den,dr.=doktor",
    "de": "z.b.=zum beispiel,d.h.=das heißt,u.a.=unter anderem,z.t.=zum teil,v.chr.=vor christus,"
    "n.chr.=nach christus,usw.=und so weiter,bzw.=beziehungsweise,ca.=zirka,vgl.=vergleiche,nr.=nummer,"
    "dr.=doktor,prof.=professor,hr.=herr,st.=sankt,mio.=millionen,mrd.=milliarden,evtl.=eventuell,"
    "ggf.=gegebenenfalls,sog.=sogenannte,abs.=absatz,art.=artikel,§=paragraf,&=und",
    "es": "sr.=señor,sra.=señora,srta.=señorita,dr.=doctor,dra.=doctora,d.=don,ud.=usted,uds.=ustedes,"
    "vd.=usted,etc.=etcétera,p.ej.=por ejemplo,ee.uu.=estados unidos,núm.=número,pág.=página,&=y",
    "fr": "m.=monsieur,mm.=messieurs,mme=madame,mlle=mademoiselle,dr=docteur,st=saint,ste=sainte,"
    "etc.=et cetera,p.ex.=par exemple,av.=avant|avenue,apr.=après,art.=article,&=et",
    "it": "sig.=signor,dott.=dottor,prof.=professor,avv.=avvocato,ecc.=eccetera,es.=esempio,"
    "art.=articolo,&=e",
    "nl": "bijv.=bijvoorbeeld,o.a.=onder andere,d.w.z.=dat wil zeggen,enz.=enzovoort,dhr.=de heer,"
    "mevr.=mevrouw,dr.=dokter,nr.=nummer,&=en",
    "pl": "np.=na przykład,tzn.=to znaczy,tzw.=tak zwany,itd.=i tak dalej,itp.=i tym podobne,r.=roku,"
    "m.in.=między innymi,ul.=ulica|ulicy,prof.=profesor,dr=doktor,zł=złotych",
    "pt": "sr.=senhor,sra.=senhora,dr.=doutor,dra.=doutora,d.=dom|dona,etc.=et cetera,art.=artigo,&=e",
    "ru": "т.е.=то есть,т.д.=так далее,т.п.=тому подобное,т.к.=так как,г.=года|году|год|город,"
    "гг.=годах|годов,ул.=улица|улице,др.=другие,руб.=рублей,млн=миллионов,тыс.=тысяч",
    "sv": "t.ex.=till exempel,bl.a.=bland annat,dvs.=det vill säga,osv.=och så vidare,kl.=klockan,kr=kronor",
}
_TITLES = "dr prof mgr ing mr mrs mme mlle st etc"  # in many languages
DOTTED = re.compile(r"(?:[^\W\d_]{1,3}\.-?){1,6}[^\W\d_]{1,4}")
_AFTER_LETTER = re.compile(r"\b[^\W\d_]\.\s$")
# Without r and l inside it, which are syllables in Czech `krk`.
_NO_VOWEL = re.compile("(?i:[b-df-hj-np-tvxz])[b-df-hjkmnpqstvxz]{0,3}[rl]?|[βγδζθκλμνξπρστφχψ]{1,3}")
_ROMAN = re.compile("[IVX]+")
# German nouns have capitals, so only the word before shows that `19. Jahrhundert` goes on.
_GERMAN_DETERMINER = re.compile(
    r"(?i)\b(?:[ai]m|[vz][ou]m|zur|beim|ins|d(?:e[mnrs]|ie|as)|(?:[dkms]?ein|ihr|jed|dies|unser)e?[mnrs]?)\s+$"
)


@cache
def expansions(code: str) -> dict[str, tuple[str, ...]]:
    """Map each lower-case abbreviation, without spaces, to the phrases that it is read as."""
    entries = (entry.split("=") for entry in _READ_AS.get(base_language(code), "").split(",") if entry)
    short_months = {short: full for short, full in cldr.months(code).items() if short.endswith(".")}
    return short_months | {short: tuple(full.split("|")) for short, full in entries}


@cache
def _listed(code: str) -> frozenset[str]:
    """Collect the abbreviations that take a full stop, without it. Most are the Moses toolkit's."""
    from sacremoses.corpus import NonbreakingPrefixes

    lists, base = NonbreakingPrefixes(), base_language(code)
    moses = [line.split()[0] for line in lists.words(base)] if base in lists.available_langs else []
    ours = [part for short in expansions(code) if short.endswith(".") for part in short[:-1].split(".")]
    return frozenset([*moses, *ours, *_TITLES.split()])


class Abbreviations:
    """Judges the full stops of one text."""

    def __init__(self, text: str, code: str) -> None:
        self._text, self._code = text, code
        self._cased = not (text.islower() or text.isupper())
        # A word that this text goes on after, with a comma behind its full stop, is short wherever it stands.
        self._seen = {lowercase(word) for word in re.findall(r"\b([^\W\d_]{2,6})\.,", text)}

    def owns_stop(self, word: str, start: int, following: str, following_has_stop: bool) -> bool:
        """Tell whether the full stop after a word is that of an abbreviation, an initial or an ordinal."""
        goes_on = self._cased and following[:1].islower()
        if word.isdigit() or (len(word) > 1 and _ROMAN.fullmatch(word)):
            return goes_on or (len(word) <= 3 and self._is_ordinal(start, following))
        lower = lowercase(word)
        if DOTTED.fullmatch(word) or lower in self._seen or (goes_on and len(word) <= 4):
            return True
        if len(word) == 1 and (word.isupper() or (following_has_stop and len(following) <= 3)):
            return bool(following) and word.lower() != word.upper()
        if len(word) == 1 and _AFTER_LETTER.search(self._text, max(start - 4, 0), start):
            return True
        listed = word in _listed(self._code) or lower in _listed(self._code)
        numbers = len(word) <= 4 and following[:1].isdigit() and not self._is_common(lower)  # `Abb. 3`
        if not (listed or numbers or _NO_VOWEL.fullmatch(word)):
            return False
        # Many short forms are also words, which may end a sentence.
        is_word = self._is_common(lower) and not _NO_VOWEL.fullmatch(word)
        certain = lower + "." in expansions(self._code) and len(word) > 1
        return certain or following[:1].isdigit() or not (is_word or self._opens(following))

    def ends_sentence(self, word: str, following: str) -> bool:
        """Tell whether a sentence ends with an abbreviation, whose full stop then serves for both."""
        phrase = expansions(self._code).get(lowercase(word), [""])[0]
        # `etc.` and its like end a list; other abbreviations mostly lead to what follows.
        closes = re.search("cetera|cétera|weiter|dále|podobn|vid[ae]re|voort|dalej|далее", phrase)
        if word[0].isdigit() or len(word) == 2 or (word[0].isupper() and word.count(".") == 1):
            return False
        return self._opens(following) or (following[0].isupper() and (word == "etc." or bool(closes)))

    def _is_ordinal(self, start: int, following: str) -> bool:
        before = self._text[max(start - 20, 0) : start]
        if not following or lowercase(following) in cldr.months(self._code):
            return bool(following)
        if lowercase(following) + "." in cldr.months(self._code) or following.isdigit():
            return True
        opens_line = not before.rpartition("\n")[2].strip() and (start <= 20 or "\n" in before)
        return not self._opens(following) and (
            opens_line or (base_language(self._code) == "de" and bool(_GERMAN_DETERMINER.search(before)))
        )

    def _is_common(self, word: str) -> bool:
        return word in function_words(self._code)

    def _opens(self, word: str) -> bool:
        """Tell whether a word has a capital only because a sentence starts with it."""
        return word[:1].isupper() and word[1:] == word[1:].lower() and self._is_common(lowercase(word))
