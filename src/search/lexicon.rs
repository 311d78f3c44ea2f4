//! What search knows of English, and of how questions are put.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

/// Words that say nothing about which passage is wanted.
const EMPTY: &str = "a about after again all also am an and any anything are as at be because been before being both \
    but by can could d did didn do does doesn doing don done during each either ever for from had has have having he \
    her hers herself him himself his how i if in into is isn it its itself just ll m many may me might much my of on or \
    our ours re s shall she should so some something such t than that the their theirs them themselves then there \
    these they this those to too us ve very was wasn we were what when where whether which while who whom whose why \
    will with would you your \
    的 了 是 在 和 吗 呢 我 你 他 她 们 什 么 什么 怎 怎么 为什 哪 哪里 如何 时候 我们 谁 何";

/// Words that frame a question more often than they stand in its answer.
const FRAMING: &str = "according activity ago answer around aspect attitude besides between come common compare consider \
    conversation currently describe detail discuss down event express feel first get give go happen include item kind \
    last like likely long main make mention more most name new no not occur off often one other out over participate \
    particular per plan react reason recent recently regard respond response say share since specific \
    suggest take talk tell thing think through time toward towards type up use way";

/// Words that place an event in time, which the answer to a "when" is likely to have.
const TIMES: &str = "ago yesterday today tonight tomorrow last next recently since week weeks weekend month months year \
    years days monday tuesday wednesday thursday friday saturday sunday";

pub const MONTHS: &str = "january february march april may june july august september october november december";

/// The plain form, then the forms that a stemmer does not bring back to it.
const IRREGULAR: &str = "become became,begin began begun,break broke broken,bring brought,build built,buy bought,\
    catch caught,child children,choose chose chosen,come came,die died dying,dig dug,draw drew drawn,dream dreamt,\
    drink drank drunk,drive drove driven,eat ate eaten,fall fell fallen,feed fed,feel felt,fight fought,find found,\
    fly flew flown,foot feet,forget forgot forgotten,freeze froze frozen,get got gotten,give gave given,\
    go went gone goes,grow grew grown,hang hung,hear heard,hide hid hidden,hold held,index indices,keep kept,\
    knife knives,know knew known,lead led,learn learnt,leave left,lend lent,lose lost,make made,man men,mean meant,\
    meet met,mouse mice,overcome overcame,pay paid,person people,rebuild rebuilt,rewrite rewrote rewritten,\
    ride rode ridden,run ran,say said,see saw seen,seek sought,sell sold,send sent,shelf shelves,shoot shot,\
    show shown,sing sang sung,sit sat,sleep slept,speak spoke spoken,spend spent,stand stood,steal stole stolen,\
    stick stuck,swim swam swum,take took taken,teach taught,tear tore torn,tell told,think thought,\
    throw threw thrown,tooth teeth,understand understood,wake woke woken,wear wore worn,wife wives,win won,\
    woman women,write wrote written,favorite favourite fave fav,color colour,colors colours,behavior behaviour,\
    neighbor neighbour,neighbors neighbours,center centre,theater theatre,license licence,program programme";

/// Words that stand in for one another. After a colon come kinds of the words before it, which do not stand in for
/// each other.
const RELATED: &str = "mother mom mum mama,father dad papa,grandmother grandma granny,grandfather grandpa,\
    child kid: son daughter baby,parent: mother mom mum father dad,sibling: brother sister,\
    family relative: mother mom father dad parent brother sister aunt uncle cousin grandma,\
    partner spouse: husband wife girlfriend boyfriend,marry marriage wedding,friend buddy pal,\
    colleague coworker,dog puppy pup,cat kitten kitty,pet animal: dog puppy pup cat kitten bird fish horse rabbit,\
    photo picture pic photograph,movie film,book novel: read,song track tune,music: song band album concert,\
    instrument: guitar piano violin drum flute,sport: football soccer basketball tennis baseball golf,\
    exercise workout fitness: gym run yoga swim,food meal dish: recipe cook dinner lunch,\
    art artwork: paint draw sculpture,hobby pastime,car vehicle,bike bicycle cycling,house home apartment,\
    job career profession: work hire,business company: shop store,shop store,school college university,\
    class course lesson workshop,trip travel journey vacation holiday visit,city town,\
    contest competition tournament,award prize: trophy medal,gift present,buy purchase,start begin launch,\
    finish complete,join attend,move relocate,die death: passed,ill sick illness,injury injure hurt,\
    doctor physician,health: doctor hospital sick,afraid scared fear,happy glad joy,relax unwind,\
    goal aim dream,advice tip recommend suggest,problem issue trouble,difficult hard tough challenge,\
    favorite: love,enjoy love,choose pick decide decision,create make build,cost price,big large huge,\
    remove delete,fix repair resolve,error failure fail,bug defect,fast quick,database db,\
    directory folder dir,environment env,dependency dep,documentation doc,repository repo";

fn has(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

pub fn is_empty(folded: &str) -> bool {
    has(EMPTY, folded) || folded.chars().all(|c| matches!(c, '\u{3041}'..='\u{309f}'))
}

pub fn framing() -> impl Iterator<Item = &'static str> {
    FRAMING.split(' ')
}

/// A list of keywords has no frame: each was chosen.
pub fn is_question(text: &str, folded_words: &[String]) -> bool {
    text.contains('?') || folded_words.iter().any(|word| has("what when where which who whom whose why how", word))
}

pub fn is_first_person(folded: &str) -> bool {
    has("i my we our", folded)
}

pub fn is_time(folded: &str) -> bool {
    has(TIMES, folded) || (folded != "may" && has(MONTHS, folded))
}

pub fn asks_when(folded_words: &[String]) -> bool {
    let asks = |pair: &[String]| match pair[0].as_str() {
        "when" => has("did was were is will has", &pair[1]),
        "how" => pair[1] == "long",
        "what" | "which" => has("year month date day", &pair[1]),
        _ => false,
    };
    folded_words.windows(2).take(2).any(asks)
}

pub fn regular(folded: &str) -> &str {
    static PLAIN: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
        let groups = IRREGULAR.split(',').filter_map(|group| group.split_once(' '));
        groups.flat_map(|(plain, forms)| forms.split(' ').map(move |form| (form, plain))).collect()
    });
    PLAIN.get(folded).copied().unwrap_or(folded)
}

/// Words that may be asked for, each with the words that may answer.
pub fn related() -> impl Iterator<Item = (&'static str, impl Iterator<Item = &'static str>)> {
    RELATED.split(',').flat_map(|group| {
        let asked = group.split(':').next().unwrap_or(group).split(' ');
        asked.map(move |word| (word, group.split(' ').map(|other| other.trim_end_matches(':'))))
    })
}
