//! What a heading's words suggest. Structure is asked first; these settle what it leaves open.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Name {
    /// Rules or present state, wherever it stands.
    Standing,
    /// Rules or present state as a section of the file, but also a common sub-heading of one entry.
    Topic,
    /// A heading that entries are written under.
    Log,
    /// One of the usual parts of an entry.
    Part,
    Unknown,
}

const STANDING: &str = "core context|project context|codebase patterns|governance|current focus|work focus|\
    current status|current state|current work|current task|current goal|current priorities|current context|\
    active context|active project|key files|quick reference|identity|ground rules|standing rules|standing orders|\
    hard rules|critical rules|golden rules|user preferences|user profile|about me|about the user|durable facts|\
    core memories|core principles|project overview|table of contents|consolidated patterns|\
    当前焦点|当前状态|当前工作|核心上下文|用户偏好|项目概述|項目概述|核心原则|作業焦点|現在の状況|現在の焦点|現在のフォーカス|\
    현재 상태|현재 작업|aktueller stand|aktueller fokus|estado actual|estado atual|état actuel|текущий фокус|текущее состояние";

const TOPIC: &str = "patterns|rules|conventions|preferences|principles|guidelines|constraints|invariants|policies|\
    standards|instructions|known issues|open issues|open questions|next steps|priorities|todo|todos|to do|blockers|\
    in progress|backlog|roadmap|goals|what works|left to build|considerations|insights|gotchas|architecture|\
    tech stack|environment|setup|configuration|commands|reference|glossary|contacts|people|profile|purpose|format|\
    template|how to|index|key decisions|key facts|facts|reminders|boundaries|directives|practices|current|active|\
    规则|規則|约定|偏好|原则|规范|已知问题|下一步|待办|注意事项|ルール|規約|パターン|方針|既知の|次のステップ|注意事項|규칙|다음 단계|\
    regeln|konventionen|reglas|regras|règles|regole|правила";

const LOG: &str = "learnings|lessons|lessons learned|history|log|logs|journal|diary|entries|decisions|changes|\
    changelog|updates|progress|notes|sessions|milestones|timeline|activity|memories|events|completed|done|archive|\
    archived|recent|observations|记录|記錄|日志|历史|变更|最近|教训|履歴|記録|変更|ログ|学び|기록|verlauf|historial|historique|история";

const PART: &str = "context|decision|rationale|impact|consequences|summary|problem|solution|why|what|status|outcome|\
    result|results|details|implementation|implementation details|alternatives|alternatives considered|root cause|fix|\
    verification|testing|related|references|conclusion|recommendation|files changed|changes made";

/// A longer heading is a title of something that happened, whatever words it holds.
const MOST_WORDS: usize = 5;

/// Lower-case words with single spaces: no numbers, marks or emoji.
pub fn normal(title: &str) -> String {
    let mut name = String::new();
    for word in title[..title.floor_char_boundary(200)].split(|c: char| !c.is_alphabetic()).filter(|w| !w.is_empty()) {
        name.extend((!name.is_empty()).then_some(' '));
        name.extend(word.chars().flat_map(char::to_lowercase));
    }
    name
}

/// Short enough to name a topic, as against stating a lesson.
pub fn is_short(title: &str) -> bool {
    length(&normal(main_clause(title))) <= 3 && length(&normal(title)) <= 7
}

/// In words; scripts without spaces count three characters as one.
fn length(name: &str) -> usize {
    name.split(' ')
        .map(|word| if word.chars().any(|c| c >= '\u{2e80}') { word.chars().count().div_ceil(3) } else { 1 })
        .sum()
}

fn main_clause(title: &str) -> &str {
    let mut clauses = title.split(['(', '（', ':', '：', '—', '–']).flat_map(|clause| clause.split(" - "));
    clauses.find(|clause| clause.chars().any(char::is_alphabetic)).unwrap_or_default()
}

/// `more_standing` holds the names that a host's profile adds, already normal.
pub fn classify(title: &str, more_standing: &[String]) -> Name {
    let translation =
        title.split_once(['(', '（']).filter(|(main, _)| main.chars().any(|c| c.is_alphabetic() && !c.is_ascii()));
    let clauses = std::iter::once(main_clause(title)).chain(translation.map(|(_, other)| other));
    let names: Vec<String> =
        clauses.map(normal).filter(|name| !name.is_empty() && length(name) <= MOST_WORDS).collect();
    let listed = |list: &str| names.iter().any(|name| list.split('|').any(|term| mentions(name, term)));
    let is_exactly = |list: &str| names.iter().any(|name| list.split('|').any(|term| name == term));
    if names.is_empty() {
        Name::Unknown
    } else if listed(STANDING) || more_standing.iter().any(|term| listed(term)) {
        Name::Standing
    } else if is_exactly("active decisions") {
        Name::Log
    } else if is_exactly(PART) {
        Name::Part
    } else if listed(TOPIC) && !listed("recent|archived|log|history") {
        Name::Topic
    } else if listed(LOG) {
        Name::Log
    } else {
        Name::Unknown
    }
}

fn mentions(name: &str, term: &str) -> bool {
    let is_whole = |at: usize| {
        let (before, after) = (&name[..at], &name[at + term.len()..]);
        (before.is_empty() || before.ends_with(' ')) && (after.is_empty() || after.starts_with(' '))
    };
    let unspaced = term.starts_with(|c| c >= '\u{2e80}');
    name.len() >= term.len()
        && (0..=name.len() - term.len())
            .any(|at| name.as_bytes()[at..].starts_with(term.as_bytes()) && (unspaced || is_whole(at)))
}
