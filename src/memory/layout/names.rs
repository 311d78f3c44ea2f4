//! What a heading's words suggest. Structure is asked first; these settle what it leaves open.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Name {
    /// Rules, wherever it stands and however large it grows.
    Rules,
    /// Present state. It stands too, but agents also repeat it in each entry, and let work pile up under it.
    State,
    /// Rules or present state as a section of the file, but also a common sub-heading of one entry.
    Topic,
    /// A heading over things that happened.
    Log,
    /// A heading over lessons or decisions, which some owners curate and others only add to.
    Collection,
    /// One of the usual parts of an entry.
    Part,
    Unknown,
}

impl Name {
    pub fn stands(self) -> bool {
        matches!(self, Self::Rules | Self::State)
    }

    pub fn heads_a_list(self) -> bool {
        matches!(self, Self::Log | Self::Collection)
    }
}

const RULES: &str = "core context|project context|codebase patterns|consolidated patterns|governance|identity|\
    ground rules|standing rules|standing orders|standing instructions|hard rules|critical rules|golden rules|\
    user preferences|user profile|about me|about the user|who i am|who am i|my identity|agent identity|durable facts|\
    core memories|core principles|\
    核心上下文|用户偏好|用戶偏好|用户信息|关于我|核心原则|代码库模式|コードベースパターン|코드베이스 패턴|사용자 선호";

const STATE: &str = "current focus|work focus|current status|current state|current work|current task|current tasks|\
    current goal|current goals|current priorities|current context|current phase|current sprint|project status|\
    active context|active project|active projects|key files|quick reference|project overview|table of contents|\
    当前焦点|当前状态|当前工作|当前重点|当前任务|當前狀態|當前工作|项目概述|項目概述|作業焦点|現在の状況|現在の状態|現在の焦点|\
    現在の作業|現在のフォーカス|現在のステータス|현재 상태|현재 작업|현재 초점|현재 포커스|aktueller stand|aktueller fokus|\
    aktueller status|estado actual|enfoque actual|foco actual|estado atual|foco atual|status atual|état actuel|\
    focus actuel|stato attuale|focus attuale|текущий фокус|текущее состояние|текущий статус|şu anki odak|mevcut durum";

const TOPIC: &str = "patterns|rules|conventions|preferences|principles|guidelines|constraints|invariants|policies|\
    standards|instructions|known issues|open issues|open questions|open items|next steps|next actions|next up|\
    what s next|priorities|todo|todos|to do|pending|upcoming|blockers|in progress|ongoing|backlog|roadmap|goals|\
    mission|what works|what s working|left to build|technical debt|considerations|insights|gotchas|pitfalls|\
    architecture|tech stack|environment|infrastructure|setup|configuration|commands|reference|glossary|contacts|\
    people|profile|persona|personality|accounts|credentials|about|overview|purpose|format|template|how to|index|\
    key decisions|facts|reminders|boundaries|directives|practices|current|active|governance|identity|\
    规则|規則|约定|偏好|原则|原則|规范|铁律|纪律|红线|身份|关于|關於|配置|当前|當前|已知问题|已知問題|下一步|待办|待辦|注意事项|\
    模式|活跃|速查|ルール|規約|パターン|方針|現在の|進行中|既知の|次のステップ|残っている|課題|考慮事項|注意事項|\
    규칙|원칙|패턴|선호|현재|진행 중|알려진|고려사항|다음 단계|다음 할 일|할 일|\
    regeln|konventionen|nächste schritte|offene fragen|offene punkte|bekannte probleme|\
    reglas|patrones|preferencias|próximos pasos|siguientes pasos|problemas conocidos|consideraciones|\
    regras|padrões|preferências|próximos passos|problemas conhecidos|considerações|\
    règles|préférences|prochaines étapes|problèmes connus|considérations|regole|prossimi passi|problemi noti|\
    правила|паттерны|предпочтения|следующие шаги|известные проблемы|активные|\
    kurallar|tercihler|sonraki adımlar|açık sorular";

/// These make a heading a log even beside a topic's word, as in `Recent patterns`.
const TIME: &str = "recent|recently|log|history|最近|近期|최근";

const LOG: &str = "logs|journal|diary|entries|changes|changelog|updates|progress|sessions|summaries|milestones|\
    timeline|activity|events|completed|done|archive|archived|\
    记录|記錄|日志|历史|变更|已完成|履歴|記録|変更|完了|ログ|기록|이력|변경|완료|verlauf|änderungen|historial|cambios|\
    histórico|mudanças|alterações|historique|changements|modifiche|история|изменения|değişiklikler";

const COLLECTION: &str = "learnings|lessons|decisions|notes|memories|observations|\
    教训|教訓|经验|决策|学び|決定事項|교훈|결정|entscheidungen|erkenntnisse|decisiones|aprendizajes|decisões|aprendizados|\
    décisions|decisioni|решения|уроки";

/// A heading that opens with one of these is about what is over, whatever it goes on to name.
const PAST: &str = "previous|previously|prior|earlier|past|old|archived|resolved|superseded|completed|\
    上一|之前|以前|過去|前回|이전|önceki|vorheriger|предыдущий";

const PART: &str = "context|decision|rationale|impact|consequences|summary|executive summary|problem|\
    problem statement|question|background|solution|why|what|what changed|status|outcome|result|results|details|\
    implementation|implementation details|alternatives|alternatives considered|root cause|fix|verification|testing|\
    related|references|conclusion|recommendation|files changed|changes made";

/// A longer heading is a title of something that happened, whatever words it holds.
const MOST_WORDS: usize = 5;
const MOST_WORDS_IN_TOPIC: usize = 4;
const MOST_WORDS_IN_LABEL: usize = 2;
/// A single word is too common to make a longer heading stand, as in `Managed identity rollout`.
const MOST_WORDS_AFTER_LONE_TERM: usize = 2;

/// Which of the lists above a name mentions.
#[derive(Clone, Copy, Default)]
struct Lists(u8);

#[derive(Clone, Copy)]
enum List {
    Rules,
    State,
    Topic,
    Time,
    Log,
    Collection,
    Past,
    Part,
}

impl Lists {
    fn has(self, list: List) -> bool {
        self.0 & 1 << list as u8 != 0
    }

    fn only_if(self, list: List, counts: bool) -> Self {
        if counts { self } else { Self(self.0 & !(1 << list as u8)) }
    }
}

struct Vocabulary {
    spaced: FxHashMap<&'static str, Lists>,
    /// Terms in scripts that join words together, which are looked for anywhere in a name.
    unspaced: Vec<(&'static str, Lists)>,
}

static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| {
    use List::*;
    let mut spaced: FxHashMap<&str, Lists> = FxHashMap::default();
    let lists = [Rules, State, Topic, Time, Log, Collection, Past, Part];
    for (list, terms) in lists.into_iter().zip([RULES, STATE, TOPIC, TIME, LOG, COLLECTION, PAST, PART]) {
        terms.split('|').for_each(|term| spaced.entry(term).or_default().0 |= 1 << list as u8);
    }
    let unspaced = spaced.extract_if(|term, _| term.starts_with(is_unspaced)).collect();
    Vocabulary { spaced, unspaced }
});

fn is_unspaced(c: char) -> bool {
    c >= '\u{2e80}'
}

/// Lower-case words with single spaces: no numbers, marks or emoji.
pub fn normal(title: &str) -> String {
    let mut name = String::new();
    for word in title[..title.floor_char_boundary(200)].split(|c: char| !c.is_alphabetic()).filter(|w| !w.is_empty()) {
        name.extend((!name.is_empty()).then_some(' '));
        name.extend(word.chars().flat_map(char::to_lowercase));
    }
    name
}

/// The words that carry a heading's meaning, leaving out what follows in brackets. Scripts without spaces count three
/// characters as one.
fn length(title: &str) -> usize {
    let outside_brackets = title.split(['(', '（']).find(|part| part.contains(char::is_alphabetic)).unwrap_or_default();
    let is_filler = |word: &&str| ["", "and", "of", "the", "to", "s"].iter().any(|f| f.eq_ignore_ascii_case(word));
    let words = outside_brackets.split(|c: char| !c.is_alphabetic()).filter(|word| !is_filler(word));
    words.map(|word| if word.contains(is_unspaced) { word.chars().count().div_ceil(3) } else { 1 }).sum()
}

/// Short enough to name a topic, as against stating a lesson.
pub fn is_short(title: &str) -> bool {
    length(title) <= MOST_WORDS_IN_TOPIC
}

/// As short as `Key patterns` or `Session log`.
pub fn is_label(title: &str) -> bool {
    length(title) <= MOST_WORDS_IN_LABEL
}

/// Written so that no reader skips it.
pub fn is_emphatic(title: &str) -> bool {
    const SHOUTS: [&str; 7] = ["CRITICAL", "IMPORTANT", "NEVER", "ALWAYS", "MUST", "DO NOT", "MANDATORY"];
    title.contains(['⚠', '🚨', '🔴', '⛔']) || SHOUTS.iter().any(|shout| title.contains(shout))
}

/// What comes before a subtitle.
pub fn main_clause(title: &str) -> &str {
    let mut clauses = title.split(['(', '（', ':', '：', '—', '–']).flat_map(|clause| clause.split(" - "));
    clauses.find(|clause| clause.contains(char::is_alphabetic)).unwrap_or_default()
}

/// `more_rules` holds the names that a host's profile adds, already normal.
pub fn classify(title: &str, more_rules: &[String]) -> Name {
    let main = main_clause(title);
    let is_foreign = |(main, _): &(&str, &str)| main.contains(|c: char| c.is_alphabetic() && !c.is_ascii());
    let translation = title.split_once(['(', '（']).filter(is_foreign).map(|(_, other)| other);
    let mut lists = Lists::default();
    for clause in std::iter::once(main).chain(translation) {
        let name = normal(clause);
        if more_rules.contains(&name) || !is_past(&name) && more_rules.iter().any(|term| names(&name, term)) {
            return Name::Rules;
        }
        match name.as_str() {
            "" => {}
            "learnings" => return Name::Log,
            "active decisions" => return Name::Collection,
            _ if length(clause) > MOST_WORDS => {}
            _ => lists.0 |= mentioned(&name).0,
        }
    }
    if lists.has(List::Past) {
        Name::Log
    } else if lists.has(List::Rules) {
        Name::Rules
    } else if lists.has(List::State) {
        Name::State
    } else if lists.has(List::Part) && length(title) == length(main) {
        Name::Part
    } else if lists.has(List::Topic) && !lists.has(List::Time) {
        Name::Topic
    } else if lists.has(List::Time) || lists.has(List::Log) {
        Name::Log
    } else if lists.has(List::Collection) {
        Name::Collection
    } else {
        Name::Unknown
    }
}

fn is_past(name: &str) -> bool {
    name.split(' ').next().and_then(|first| VOCABULARY.spaced.get(first)).is_some_and(|lists| lists.has(List::Past))
}

/// Whether a short heading is called by this term.
fn names(name: &str, term: &str) -> bool {
    let Some((before, after)) = name.split_once(term).filter(|_| length(name) <= MOST_WORDS) else { return false };
    let is_whole = (before.is_empty() || before.ends_with(' ')) && (after.is_empty() || after.starts_with(' '));
    term.starts_with(is_unspaced) || is_whole && is_telling(term, before, after)
}

fn is_telling(term: &str, before: &str, after: &str) -> bool {
    term.contains(' ') || before.is_empty() && length(after) <= MOST_WORDS_AFTER_LONE_TERM
}

fn mentioned(name: &str) -> Lists {
    let Vocabulary { spaced, unspaced } = &*VOCABULARY;
    let gaps = || name.match_indices(' ').map(|(at, _)| at);
    let mut found = Lists::default();
    for start in std::iter::once(0).chain(gaps().map(|gap| gap + 1)) {
        for end in gaps().filter(|&gap| gap > start).chain([name.len()]) {
            let (before, term, after) = (&name[..start], &name[start..end], &name[end..]);
            let Some(lists) = spaced.get(term) else { continue };
            found.0 |= lists
                .only_if(List::Rules, is_telling(term, before, after))
                .only_if(List::Past, before.is_empty())
                .only_if(List::Part, term == name)
                .0;
        }
    }
    if name.contains(is_unspaced) {
        for (term, lists) in unspaced.iter().filter(|(term, _)| name.contains(term)) {
            found.0 |= lists.only_if(List::Past, name.starts_with(term)).0;
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headings_by_their_words() {
        for (title, expected) in [
            ("Governance", Name::Rules),
            ("Core Context — areas of work", Name::Rules),
            ("Managed identity rollout", Name::Topic),
            ("3. Current Work Focus", Name::State),
            ("Previous Work Focus: the importer", Name::Log),
            ("What's Left to Build", Name::Topic),
            ("Recent patterns", Name::Log),
            ("Lessons Learned", Name::Collection),
            ("Rationale", Name::Part),
            ("Decision: one queue for each tenant", Name::Unknown),
            ("The setup script needs a login shell on build agents", Name::Unknown),
            ("🧭 发布铁律", Name::Topic),
            ("気づき (Open Questions)", Name::Topic),
            ("Следующие шаги", Name::Topic),
        ] {
            assert_eq!(classify(title, &[]), expected, "{title}");
        }
    }

    #[test]
    fn a_profile_adds_names() {
        let more = [normal("House Style"), normal("Charter")];
        assert_eq!(classify("Our house style", &more), Name::Rules);
        assert_eq!(classify("Charter (short form)", &more), Name::Rules);
        assert_eq!(classify("Rewrote the charter", &more), Name::Unknown);
    }
}
