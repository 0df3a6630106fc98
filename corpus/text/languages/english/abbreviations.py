"""English abbreviations and how they are read. Keys are lower case and have no final full stop."""


def _table(text: str) -> dict[str, tuple[str, ...]]:
    rows = (row.partition("=") for row in text.replace("\n", ";").split(";") if row.strip())
    return {short.strip(): tuple(filter(None, readings.split("|"))) for short, _, readings in rows}


# These stand before a name, so their full stop does not end a sentence.
TITLES = _table("""
    mr=mister; mrs=missus|mistress; ms=ms; messrs=messrs; dr=doctor|drive; drs=doctors; prof=professor
    st=saint|street; ste=saint; mt=mount; rev=reverend|revelation; revd=reverend; fr=father; hon=honorable
    capt=captain; col=colonel|colossians; gen=general|genesis; lt=lieutenant; lieut=lieutenant; maj=major
    sgt=sergeant; cpl=corporal; pvt=private; adm=admiral; cmdr=commander; gov=governor; sen=senator
    rep=representative; pres=president; supt=superintendent; insp=inspector; rt=right; mme=madame
    mlle=mademoiselle; mons=monsieur; msgr=monsignor; wm=william; geo=george; thos=thomas; chas=charles
    jas=james; benj=benjamin; robt=robert
""")

# The full stop is theirs wherever they stand.
COMMON = _table("""
    etc=et cetera|and so forth|and so on; &c=et cetera|and so forth|and so on; vs=versus; viz=namely|viz
    e.g=for example; i.e=that is; cf=compare|c f; jr=junior; sr=senior|sister; esq=esquire; ltd=limited
    inc=inc|incorporated; co=company|co|county; corp=corporation|corp; bros=brothers; dept=department
    ave=avenue; blvd=boulevard; rd=road; sq=square; approx=approximately; ibid=ibid; vol=volume
    vols=volumes; pp=pages; mss=manuscripts; govt=government; univ=university; assn=association
    ft=feet|foot|fort; lb=pounds|pound; lbs=pounds; oz=ounces|ounce; yd=yards|yard; yds=yards
    hr=hour|hours; hrs=hours; yr=year; yrs=years; tsp=teaspoon|teaspoons; tbsp=tablespoon|tablespoons
    cwt=hundredweight; doz=dozen; feb=february; apr=april; aug=august; sept=september; oct=october
    nov=november; dec=december; tues=tuesday; thurs=thursday; fri=friday; ph.d=p h d
""")

# Abbreviations only before a number: `No. 5`, but `He said no.`
BEFORE_NUMBER = _table("""
    no=number; nos=numbers; p=page; ch=chapter; chap=chapter; fig=figure; figs=figures; art=article
    sec=section; sect=section; par=paragraph; para=paragraph; v=verse; vv=verses; op=opus; pt=part; bk=book
    c=circa; ca=circa; ex=exodus|example; eq=equation; jan=january; mar=march; jun=june; jul=july
    sep=september; matt=matthew; rom=romans; cor=corinthians; gal=galatians; eph=ephesians; heb=hebrews
    ps=psalm; isa=isaiah; deut=deuteronomy; prov=proverbs; tim=timothy; pet=peter; phil=philippians
""")

# Read so after a number. The plural comes first.
UNITS = _table("""
    mm=millimeters|millimeter; cm=centimeters|centimeter; m=meters|meter|million; km=kilometers|kilometer
    mg=milligrams|milligram; mcg=micrograms|microgram; g=grams|gram; kg=kilograms|kilogram|kilos
    ml=milliliters|milliliter|mils; l=liters|liter|pounds; mi=miles|mile; mph=miles per hour|miles an hour
    kph=kilometers per hour; km/h=kilometers per hour|kilometers an hour; h=hours|hour; min=minutes|minute
    mins=minutes; sec=seconds|second; secs=seconds; ms=milliseconds; s=seconds|second|shillings; d=pence|penny
    p=pence; hz=hertz; khz=kilo hertz; mhz=megahertz; ghz=giga hertz; kb=kilobytes; mb=megabytes
    gb=gigabytes; kw=kilowatts; mw=megawatts; db=decibels; k=thousand; bn=billion; b=billion; x=times
    gal=gallons|gallon; qt=quarts|quart; pt=pints|pint|point; am=a m; pm=p m; bpm=beats per minute
    °=degrees|degree; °c=degrees celsius|degrees|degrees c; °f=degrees fahrenheit|degrees|degrees f
    dl=deciliters|deciliter; mol=moles|mole; mmol=millimoles|millimole; meq=milli equivalents|milli equivalent
    iu=international units|international unit; kcal=kilo calories|kilo calorie
    %=percent; ¢=cents|cent
""") | {unit: COMMON[unit] for unit in "ft lb lbs oz yd yds hr hrs yr yrs tsp tbsp cwt".split()}

SYMBOLS = _table("""
    &=and; %=percent; §=section; +=plus; @=at; ×=times|by; m.=monsieur; mm.=messieurs; v.=versus; w/=with
""") | {"=": ("equals", "is")}

MONTHS = frozenset(
    """january february march april may june july august september october november december
    jan feb mar apr jun jul aug sep sept oct nov dec""".split()
)
