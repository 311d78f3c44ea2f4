//! A sentence as tokens: stemmed terms, and the small words that deny them or divide them into clauses.

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

/// The hash of a stem.
pub type Term = u64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Plain,
    /// Denies what follows it: `not`, `never`, `without`, the `than` of `rather than`.
    Denies,
    /// Says that something is bad or absent, which a paraphrase may put with `not`.
    Faults,
    /// One of a pair of opposites. The other has the same number with the other sign.
    Opposite(i8),
    /// Begins a clause.
    Joins,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Token {
    /// `None` for a word that says nothing of its own.
    pub term: Option<Term>,
    pub role: Role,
    /// The parts of a path or an identifier weigh one word between them.
    pub weight: f32,
    pub clause: u16,
    /// Counts full stops, semicolons and dashes.
    pub statement: u16,
}

pub fn terms(tokens: &[Token]) -> impl Iterator<Item = Term> {
    tokens.iter().filter_map(|token| token.term)
}

const FILLER: &str = "a about actually again all already also always am an another any are as at be been being both by \
    can could did do does doing done due e each eg either etc even ever every for from g get gets got had has have having \
    he her here him his how i ie in into is it its itself just longer made make makes may me might more most much must my \
    need needed needs now of on one ones onto other our out over own per really s shall she should some still such than that \
    the their them there these they this those through to too up us use used uses using very via vs was we were what \
    will with within would yet you your ensure ensures prefer keep keeps means requires require required \
    der die das den dem ein eine ist sind zu mit von für auf le la les un une des du de est sont pour avec el los las es \
    para con por en em o os do da и в на с что это";

const JOINS: &str = "and or but because so since when whenever while if unless although though then therefore \
    otherwise which where whereas until once und aber weil mais parce pero porque но";

/// Apostrophes are left out.
const DENIES: &str = "not no never none nor neither nothing cannot cant dont doesnt didnt wont isnt arent wasnt werent \
    shouldnt mustnt couldnt wouldnt hasnt havent hadnt without avoid avoids avoided avoiding nicht kein keine keinen nie \
    niemals ohne pas jamais sans aucun aucune nunca sin não nao sem не нет никогда нельзя без";

/// As stems.
const FAULTS: &str = "fail failur break broke broken bug wrong incorrect invalid slow overhead expens cost wast lack miss \
    absent omit skip drop remov delet elimin prevent block forbid forbidden prohibit ban refus reject deni disabl ignor \
    stop exclud bypass replac deprec unsupport unavail unsaf unreli unstabl unnecessari unnecessarili unus unabl unchang \
    unrel incompat imposs error crash hang leak risk drift trip violat onli except unless until instead rather zero \
    empti fals off exempt benign harmless stale redund silent sticki lose lost non ineffect insuffici escap";

/// As stems; the two sides of a pair are parted by `/`.
const OPPOSITES: &str = "befor/after enabl/disabl true/fals pass,succeed/fail add,ad/remov,delet includ/exclud \
    increas,rais/decreas,reduc,lower accept,approv/reject,declin allow,permit/forbid,forbidden,prohibit,deni \
    faster,fast/slower,slow safe/unsaf support/unsupport avail/unavail valid/invalid requir,mandatori/option \
    first/last abov/below min,minimum/max,maximum synchron,sync/asynchron,async public/privat same,ident/differ";

pub struct Vocabulary {
    stemmer: Stemmer,
    /// By the word in small letters.
    known: FxHashMap<String, (Option<Term>, Role)>,
}

impl Default for Vocabulary {
    fn default() -> Self {
        Self { stemmer: Stemmer::create(Algorithm::English), known: FxHashMap::default() }
    }
}

impl Vocabulary {
    pub fn term(&self, word: &str) -> Term {
        xxh3_64(self.stemmer.stem(word).as_bytes())
    }

    pub fn tokens(&mut self, text: &str) -> Vec<Token> {
        let mut tokens: Vec<Token> = Vec::new();
        let (mut at, mut in_code, mut previous) = (Token::default(), false, "");
        let mut supposed = None;
        for chunk in text.split_inclusive(|c: char| c.is_whitespace() || "，。；、：（）—".contains(c)) {
            let first = tokens.len();
            if chunk.starts_with('(') || matches!(chunk.trim(), "-" | "--" | "–" | "→" | "->") {
                at.clause = at.clause.wrapping_add(1);
            }
            let is_code = in_code || chunk.contains('`') || chunk.trim_matches('_').contains('_');
            let mut has_unspaced = false;
            for word in words(chunk) {
                if word.starts_with(is_unspaced) {
                    has_unspaced = true;
                    unspaced(word, at, &mut tokens);
                    continue;
                }
                let (term, mut role) = self.look_up(word);
                let after = |word: &str| previous.eq_ignore_ascii_case(word);
                match word {
                    _ if is_code && matches!(role, Role::Denies | Role::Joins) => role = Role::Plain,
                    "of" if after("instead") => role = Role::Denies,
                    "than" if after("rather") => role = Role::Denies,
                    "only" | "just" if after("not") => drop(tokens.pop_if(|last| last.role == Role::Denies)),
                    // "Or it won't start" says what would happen, not what is so.
                    _ if supposed == Some(at.clause) && word.starts_with("won") && role == Role::Denies => {
                        role = Role::Faults
                    }
                    // `no-op` and `not-found` are names of things.
                    _ if role == Role::Denies && chunk.contains(&format!("{word}-")) => role = Role::Faults,
                    _ => {}
                }
                if role == Role::Joins || matches!(word, "instead" | "rather" | "without" | "avoid") {
                    at.clause = at.clause.wrapping_add(1);
                }
                if matches!(word, "or" | "otherwise") {
                    supposed = Some(at.clause);
                }
                if term.is_some() || !matches!(role, Role::Plain | Role::Joins) {
                    tokens.push(Token { term, role, weight: 1.0, ..at });
                }
                previous = word;
            }
            let added = tokens.get_mut(first..).unwrap_or_default();
            let parts = terms(added).count().max(1) as f32;
            added.iter_mut().filter(|_| !has_unspaced).for_each(|token| token.weight /= parts);
            in_code ^= chunk.matches('`').count() % 2 == 1;
            let end = chunk.trim_end().trim_end_matches(['*', '"', '”']);
            if !in_code && end.ends_with([',', ':', ')', '.', ';', '!', '?', '—', '，', '。', '；', '、', '：'])
            {
                at.clause = at.clause.wrapping_add(1);
                let ends_statement = end.ends_with(['.', ';', '!', '?', '—', '。', '；']) && !end.ends_with(".g.");
                at.statement = at.statement.wrapping_add(ends_statement.into());
            }
        }
        tokens
    }

    fn look_up(&mut self, word: &str) -> (Option<Term>, Role) {
        let mut lower = word.to_lowercase();
        lower.retain(|c| !is_apostrophe(c));
        if let Some(&known) = self.known.get(&lower) {
            return known;
        }
        let listed = |list: &str, word: &str| list.split_whitespace().any(|listed| listed == word);
        let known = if !lower.chars().all(char::is_alphabetic) || lower.len() > 24 {
            (Some(xxh3_64(lower.as_bytes())), Role::Plain)
        } else if listed(DENIES, &lower) {
            (None, Role::Denies)
        } else {
            let stem = self.stemmer.stem(&lower);
            let role = match opposite(&stem) {
                Some(side) => Role::Opposite(side),
                None if listed(FAULTS, &stem) => Role::Faults,
                None if listed(JOINS, &lower) => Role::Joins,
                None => Role::Plain,
            };
            let is_small = [FILLER, JOINS, "instead rather only"].iter().any(|list| listed(list, &lower));
            ((!is_small).then(|| xxh3_64(stem.as_bytes())), role)
        };
        self.known.insert(lower, known);
        known
    }
}

fn opposite(stem: &str) -> Option<i8> {
    (1..).zip(OPPOSITES.split_whitespace()).find_map(|(number, pair)| {
        let side = pair.split('/').position(|side| side.split(',').any(|listed| listed == stem))?;
        Some(if side == 0 { number } else { -number })
    })
}

fn is_apostrophe(c: char) -> bool {
    matches!(c, '\'' | '’')
}

/// Chinese, Japanese, Korean and Thai, whose words no space or stemmer of ours can find.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{0e01}'..='\u{0e5b}' | '\u{3041}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}')
}

/// Runs of letters and digits, parted where the script changes.
fn words(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_alphanumeric());
        let script = is_unspaced(rest.chars().next()?);
        let in_word = |c: char| (c.is_alphanumeric() && is_unspaced(c) == script) || (is_apostrophe(c) && !script);
        let (word, tail) = rest.split_at(rest.find(|c| !in_word(c)).unwrap_or(rest.len()));
        rest = tail;
        Some(word.trim_end_matches(is_apostrophe))
    })
}

/// Overlapping pairs of characters. Hiragana, which is mostly grammar, and the commonest particles are left out.
fn unspaced(run: &str, at: Token, tokens: &mut Vec<Token>) {
    let denial = Token { role: Role::Denies, ..at };
    let (first, mut previous) = (tokens.len(), None);
    for (index, c) in run.char_indices() {
        let starts = |words: &[&str]| words.iter().any(|word| run[index..].starts_with(word));
        if starts(&["ない", "なかっ", "ません", "せず"]) {
            // Japanese denies what came before.
            tokens.insert(tokens.len().saturating_sub(1).max(first), denial);
        } else if starts(&["不", "没", "沒", "勿", "未", "无法", "無法", "禁止", "避免"])
            && !starts(&["不同", "不过", "未来"])
        {
            tokens.push(denial);
            previous = None;
            continue;
        }
        let current =
            Some(c).filter(|c| !matches!(c, '\u{3041}'..='\u{309f}') && !"的了是在和要能得会须必".contains(*c));
        if let (Some(before), Some(after)) = (previous, current) {
            tokens.push(Token { term: Some(u64::from(before) << 32 | u64::from(after)), weight: 0.5, ..at });
        }
        previous = current;
    }
}
