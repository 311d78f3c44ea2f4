//! Words that show what kind of sentence they stand in. None of them belongs to one subject or one project.

use std::ops::{BitOr, BitOrAssign};
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cues(u32);

impl Cues {
    /// Says nothing of its own.
    pub const EMPTY: Self = Self(1);
    pub const RULE: Self = Self(1 << 1);
    pub const CAUSE: Self = Self(1 << 2);
    pub const DECISION: Self = Self(1 << 3);
    /// Says outright that something earlier no longer holds.
    pub const CORRECTION: Self = Self(1 << 4);
    /// May mean that something earlier no longer holds.
    pub const CHANGE: Self = Self(1 << 5);
    pub const NEGATION: Self = Self(1 << 6);
    pub const STATUS: Self = Self(1 << 7);
    pub const PLEASANTRY: Self = Self(1 << 8);
    pub const TIME: Self = Self(1 << 9);
    pub const SPEAKER: Self = Self(1 << 10);
    pub const LISTENER: Self = Self(1 << 11);
    /// Something happened to someone, or is true of them for long.
    pub const LIFE: Self = Self(1 << 12);
    pub const VERB: Self = Self(1 << 13);
    /// As a first word, it leans on the sentence before.
    pub const LEANS: Self = Self(1 << 14);
    /// As a first word, it gives an order.
    pub const ORDER: Self = Self(1 << 15);
    /// As a first word, it reports routine work.
    pub const WORK: Self = Self(1 << 16);
    pub const TRAP: Self = Self(1 << 17);
    pub const QUANTITY: Self = Self(1 << 18);
    /// Points at text that a summary will not have.
    pub const POINTS: Self = Self(1 << 19);
    /// Says how things are, not what happened once.
    pub const GENERAL: Self = Self(1 << 21);
    /// The second word of a phrase in the lexicon.
    pub const ENDS_PHRASE: Self = Self(1 << 20);

    pub fn any(self, of: Self) -> bool {
        self.0 & of.0 != 0
    }
}

impl BitOr for Cues {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Cues {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// A `+` joins the two words of a phrase. Apostrophes are left out.
const WORDS: &[(Cues, &str)] = &[
    (
        Cues::EMPTY,
        "a about above actually after again all also always am an and another any anything are arent around as at back \
         be because been before being below between bit both but by can cannot cant could couldnt did didnt do does \
         doesnt doing done dont down during e each eg either else etc even ever every everything few for from g get \
         gets getting go going gonna got gotta had has hasnt have havent having he her here heres hers herself hes him \
         himself his how however i id ie if ill im in instead into is isnt it its itself ive just kind kinda let lets \
         like ll lot lots made make makes making many may maybe me might mine more most much must my myself need needs \
         never no nor not now of off on once one ones only onto or other others our ours out over own per pretty quite \
         rather re really s same she shes should shouldnt since so some something sometimes still stuff such sure t \
         than that thats the their them themselves then there theres these they theyre theyve thing things think this \
         those though through thus to too under until up upon us use used uses using ve very via wanna want was wasnt \
         way we well were weve what whats when where whether which while who whom whose why will with within without \
         wont would wouldnt yet you youd youll your youre yours yourself youve correction know see feel feels feeling",
    ),
    (
        Cues::RULE,
        "must never always should shouldnt avoid prefer prefers preferred dont do+not cannot cant require requires \
         required mandatory forbidden need+to needs+to has+to have+to ensure make+sure remember beware only+works \
         only+if only+when only+after not+allowed rule convention policy wants allergic insists \
         muss müssen niemals immer doit jamais toujours debe nunca siempre sempre deve \
         всегда никогда нельзя должен нужно",
    ),
    (
        Cues::CAUSE,
        "because otherwise cause causes caused causing due+to so+that prevents leads+to results+in means therefore \
         unless turns+out turned+out or+else reason weil sonst parce porque sinon потому иначе",
    ),
    (
        Cues::TRAP,
        "silently breaks fails hangs crashes throws deadlock deadlocks leak leaks ignores ignored doesnt does+not wont \
         isnt is+not are+not gotcha workaround pitfall misleading stale race corrupts overwrites even+though even+if \
         even+when despite unreliable unsupported lesson learned",
    ),
    (
        Cues::DECISION,
        "decided decide decision chose chosen agreed settled adopted rejected instead rather+than going+forward \
         from+now in+favor in+favour opted entschieden décidé decidimos решили",
    ),
    (
        Cues::CORRECTION,
        "correction corrected supersedes superseding no+longer was+wrong were+wrong is+wrong was+incorrect retracted \
         reverses overrules scratch+that anymore misspoke erratum korrektur corrección исправление",
    ),
    (
        Cues::CHANGE,
        "now instead switched moved changed replaced replaces renamed reverted reversed migrated raised lowered dropped \
         actually increased reduced postponed rescheduled cancelled canceled abandoned",
    ),
    (
        Cues::NEGATION,
        "no not never dont doesnt didnt cannot cant wont isnt arent wasnt shouldnt mustnt avoid without nicht kein pas не",
    ),
    (
        Cues::STATUS,
        "pass passes passed passing green complete completed done ran verified committed pushed merged successfully \
         clean cleanly ready tests suite regressions typecheck lgtm approved wip heartbeat no+changes nothing+new",
    ),
    (
        Cues::PLEASANTRY,
        "hey hi hello bye goodbye thanks thank wow oh ah aw aww yeah yep yes yup ok okay haha lol great awesome amazing \
         cool nice glad sounds sound wonderful fantastic incredible congrats congratulations sorry please welcome \
         totally definitely absolutely appreciate hope luck cheers good super lovely beautiful exciting excited proud \
         inspiring happy fun agree hear bet indeed truly special stoked thrilled grateful thankful journey \
 important vital rewarding powerful meaningful positive positivity motivation motivated motivating joy encouragement \
 encouraging supportive blessed lucky cant+wait keep+going keep+up take+care soon",
    ),
    (
        Cues::TIME,
        "yesterday tomorrow tonight ago recently weekend last+week last+month last+year last+night next+week next+month \
         next+year this+morning this+week this+month monday tuesday wednesday thursday friday saturday sunday january \
         february march april june july august september october november december summer winter autumn years months \
         weeks birthday anniversary deadline childhood",
    ),
    (Cues::SPEAKER, "i im ive id ill my me mine we weve our us"),
    (Cues::LISTENER, "you your youre youve youll youd yours yourself"),
    (
        Cues::LIFE,
        "went bought took met saw won lost began left gave found wrote read built sold ran flew drove ate came paid \
         taught told broke got+a got+my just+got made+a had+a have+a started joined visited adopted married born died \
         moved named called lives works owns favorite favourite fave plan plans planning mother father mom mum dad \
         sister brother wife husband son daughter partner grandma grandmother grandfather aunt uncle cousin kids \
 i+love i+like i+enjoy i+hate i+play i+live i+work i+have i+got ive+been name signed+up",
    ),
    (
        Cues::VERB,
        "is are was were has have had does do did can cannot cant must should will would may might needs need uses \
         requires returns isnt doesnt dont wont stays lives means takes makes gets runs keeps works",
    ),
    (
        Cues::LEANS,
        "this that thats these those it its itll they theyre theyve their he hes she shes his her such so thus hence \
         therefore otherwise instead then which neither same but however yet because",
    ),
    (
        Cues::ORDER,
        "use keep run check set call pass put treat wrap verify replace make do when if before to for add move stop store \
 write read split skip mock cache validate extract inline",
    ),
    (
        Cues::WORK,
        "added created updated implemented wrote ran removed fixed modified marked reviewed tested verified committed \
         pushed merged checked continued started finished completed worked looked let",
    ),
    (Cues::GENERAL, "is are has can does uses needs works returns requires means stays lives when whenever any every"),
    (Cues::QUANTITY, "two three four five six seven eight nine ten eleven twelve twenty hundred thousand twice dozen"),
    (Cues::POINTS, "the+following as+follows see+below see+above the+above shown+below listed+below former latter"),
];

/// Chinese and Japanese have no spaces, so these are found as substrings.
const UNSPACED: &[(Cues, &str)] = &[
    (
        Cues::RULE,
        "必须 必須 务必 不要 不能 不得 禁止 一律 应该 需要 避免 记住 偏好 始终 永远 必ず べき ならない いけない 必要 常に 避け こと。",
    ),
    (Cues::CAUSE, "因为 因為 由于 导致 導致 否则 否則 原因 根因 所以 ため ので ないと により"),
    (Cues::TRAP, "教训 教訓 踩坑 注意 失败 失敗 无法 無法 不支持 できない 落とし穴"),
    (Cues::DECISION, "决定 決定 采用 採用 选择 约定 方針 ことにし 合意"),
    (Cues::CORRECTION, "更正 纠正 糾正 不再 作废 有误 訂正 撤回 誤り"),
    (Cues::CHANGE, "改为 改為 改用 改成 换成 现在 而不是 変更 移行 ではなく 廃止"),
    (Cues::NEGATION, "不 没 沒 勿 禁止 ない ません"),
    (Cues::STATUS, "完成 测试通过 全部通过 已提交 已推送 正常 完了 成功 コミット 問題なし パスし"),
    (
        Cues::PLEASANTRY,
        "你好 谢谢 謝謝 哈哈 太好了 好的 再见 不客气 ありがとう こんにちは よろしく お疲れ すごい いいですね",
    ),
    (Cues::TIME, "昨天 明天 上周 下周 去年 明年 生日 周末 昨日 明日 先週 来週 来年 誕生日 週末"),
    (Cues::SPEAKER, "我 私 僕"),
    (Cues::LIFE, "去了 买了 搬到 住在 喜欢 结婚 名叫 行った 買った 住んで 引っ越 好き 結婚"),
    (Cues::LEANS, "这 這 那 它 他 她 该 因此 所以 否则 但 これ それ この その そのため しかし"),
];

pub const HASH_START: u64 = 0xcbf2_9ce4_8422_2325;

/// FNV-1a, so that a word is hashed while it is read.
pub fn hash_step(hash: u64, unit: u32) -> u64 {
    (hash ^ u64::from(unit)).wrapping_mul(0x0100_0000_01b3)
}

pub fn hash(word: &str) -> u64 {
    if word.is_ascii() {
        return word.bytes().fold(HASH_START, |hash, byte| hash_step(hash, byte.to_ascii_lowercase().into()));
    }
    word.chars().flat_map(char::to_lowercase).fold(HASH_START, |hash, c| hash_step(hash, c.into()))
}

pub fn phrase(first: u64, second: u64) -> u64 {
    first.rotate_left(21) ^ second
}

/// The cues of a word or phrase, by its hash.
pub fn cues(hash_of_word: u64) -> Cues {
    static TABLE: LazyLock<FxHashMap<u64, Cues>> = LazyLock::new(|| {
        let mut table: FxHashMap<u64, Cues> = FxHashMap::default();
        for &(cues, words) in WORDS {
            for word in words.split_whitespace() {
                let mut key = hash(word);
                if let Some((first, second)) = word.split_once('+') {
                    *table.entry(hash(second)).or_default() |= Cues::ENDS_PHRASE;
                    key = phrase(hash(first), hash(second));
                }
                *table.entry(key).or_default() |= cues;
            }
        }
        table
    });
    TABLE.get(&hash_of_word).copied().unwrap_or_default()
}

/// The cues in Chinese or Japanese text, each with its offset.
pub fn unspaced_cues(text: &str) -> impl Iterator<Item = (usize, Cues)> {
    static FINDER: LazyLock<(Option<AhoCorasick>, Vec<Cues>)> = LazyLock::new(|| {
        let pairs = UNSPACED.iter().flat_map(|&(cues, words)| words.split(' ').map(move |word| (word, cues)));
        let (words, cues): (Vec<_>, Vec<_>) = pairs.unzip();
        (AhoCorasick::builder().match_kind(MatchKind::Standard).build(words).ok(), cues)
    });
    let (finder, cues) = &*FINDER;
    let found = finder.iter().flat_map(move |finder| finder.find_overlapping_iter(text));
    found.map(|found| (found.start(), cues[found.pattern().as_usize()]))
}
