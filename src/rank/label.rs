//! What authors file their sentences under: `**Lesson:**`, `### Files changed`, `Rejected:`, a speaker's name.

use super::lexicon::{self, Cues};
use super::terms::is_unspaced;

/// From least to most worth keeping.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// Who wrote the entry and when.
    Byline,
    Status,
    /// Not what holds: rejected, proposed, former or still to do.
    Aside,
    #[default]
    Plain,
    /// Explains a lesson or a decision.
    Reason,
    Advice,
    Lesson,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Label {
    /// `None` leaves the role to the heading above.
    pub role: Option<Role>,
    /// It names no subject, only a kind of text.
    pub is_generic: bool,
    /// What stands under it would mislead without it.
    pub is_binding: bool,
    /// What stands under it reads as well without it.
    pub is_silent: bool,
}

enum Sense {
    Filler,
    Silent(Role),
    Shown(Role),
    Binding(Role),
}

fn sense(word: &str) -> Option<Sense> {
    use Role::*;
    Some(match word.strip_suffix('s').filter(|rest| rest.len() > 2 && !rest.ends_with(['s', 'u'])).unwrap_or(word) {
        "key" | "for" | "future" | "iteration" | "the" | "and" | "a" | "of" | "to" | "we" | "i" | "was" | "were"
        | "is" | "made" | "main" | "new" | "team" | "technical" | "design" | "architecture" | "architectural"
        | "root" | "thi" | "it" | "my" | "our" | "established" | "discovered" | "encountered" | "taken" | "core"
        | "final" | "project" | "session" | "recent" | "additional" | "other" | "current" | "executive" | "matter"
        | "how" | "useful" | "major" | "today" | "general" | "user" | "code" | "codebase" | "what" | "from" | "did"
        | "do" | "be" | "should" | "that" | "thing" => Sense::Filler,
        "lesson" | "learning" | "learned" | "learnt" | "gotcha" | "decision" | "decided" | "rule" | "takeaway"
        | "insight" | "action" | "convention" | "directive" | "principle" | "remember" | "til" | "prevention"
        | "aprendizaje" | "aprendizado" | "lección" | "lição" | "acción" | "ação" | "decisión" | "decisão"
        | "décision" | "leçon" | "apprentissage" | "erkenntni" | "erkenntnisse" | "entscheidung" | "урок" | "уроки"
        | "вывод" | "교훈" | "학습" | "결정" => Sense::Silent(Lesson),
        "cause" | "correction" | "corrected" | "preference" | "constraint" | "pitfall" | "caveat" => {
            Sense::Shown(Lesson)
        }
        "application" | "apply" | "pattern" | "finding" | "important" | "critical" | "tip" | "discovery"
        | "discoverie" | "conclusion" | "observation" => Sense::Silent(Advice),
        "fix" | "fixe" | "solution" | "workaround" | "resolution" | "warning" | "recommendation" | "vulnerability" => {
            Sense::Shown(Advice)
        }
        "why" | "rationale" | "reason" | "reasoning" | "consequence" | "impact" | "implication" | "tradeoff"
        | "context" | "background" | "benefit" => Sense::Shown(Reason),
        "problem" | "symptom" | "bug" | "error" | "risk" | "gap" | "blocker" => Sense::Binding(Plain),
        "mistake" | "antipattern" | "anti" | "avoid" | "dont" | "don" | "donts" | "not" | "never" | "forbidden" => {
            Sense::Binding(Advice)
        }
        "rejected" | "alternative" | "considered" | "option" | "wrong" | "bad" | "before" | "old" | "previously"
        | "previous" | "proposed" | "proposal" | "todo" | "next" | "planned" | "pending" | "deferred" | "tried"
        | "attempted" | "failed" | "question" | "hypothesi" | "idea" | "deprecated" | "superseded" | "obsolete"
        | "item" | "removed" | "deleted" | "non" | "con" | "remaining" | "missing" | "out" => Sense::Binding(Aside),
        "summary" | "implemented" | "implementation" | "done" | "accomplished" | "change" | "changed" | "update"
        | "work" | "detail" | "note" | "description" | "overview" | "outcome" | "task" | "happened" | "completed"
        | "progress" | "log" | "history" | "entry" | "approach" => Sense::Silent(Plain),
        "file" | "modified" | "created" | "touched" => Sense::Silent(Status),
        "status" | "test" | "testing" | "result" | "verification" | "verified" | "validation" | "build" | "commit"
        | "coverage" | "metric" | "quality" | "related" | "reference" | "total" | "step" | "branch" | "pr" => {
            Sense::Shown(Status)
        }
        "by" | "date" | "author" | "duration" | "requested" | "thread" | "time" | "timestamp" | "agent" | "tag"
        | "logged" | "priority" | "id" | "consolidated" => Sense::Silent(Byline),
        _ => return None,
    })
}

fn unspaced_sense(label: &str) -> Option<Sense> {
    let has = |words: &str| words.split(' ').any(|word| label.contains(word));
    Some(match () {
        () if has("否决 放弃 备选 待办 下一步 计划 错误 却下 不採用 代替案 保留 次の 予定") => {
            Sense::Binding(Role::Aside)
        }
        () if has("禁止 不要") => Sense::Binding(Role::Advice),
        () if has(
            "教训 教訓 经验 經驗 决定 決定 决策 规则 踩坑 学び 学習 ルール 方針 知見 予防 预防 アクション 行动",
        ) =>
        {
            Sense::Silent(Role::Lesson)
        }
        () if has("根因 根本原因 更正 訂正 偏好") => Sense::Shown(Role::Lesson),
        () if has("解决 修复 注意 结论 解決 対策 対処 結論") => Sense::Shown(Role::Advice),
        () if has("原因 理由 背景 影响 影響") => Sense::Shown(Role::Reason),
        () if has("问题 现象 問題 現象 症状 脆弱性") => Sense::Binding(Role::Plain),
        () if has("状态 测试 验证 文件 状態 テスト ファイル 完了") => Sense::Shown(Role::Status),
        () => return None,
    })
}

/// A longer text is a statement, whose words do not tell its role.
const MOST_WORDS: usize = 6;

pub fn classify(text: &str) -> Label {
    // "Wrong:" heads a mistake; "That was wrong:" heads its correction.
    if text.ends_with("was wrong") && !text.starts_with("What") {
        return Label { role: Some(Role::Lesson), is_generic: true, ..Label::default() };
    }
    let named = text.split(['(', '（']).next().filter(|head| !head.trim().is_empty()).unwrap_or(text);
    let (mut words, mut unknown, mut roles) = (0, 0, Vec::new());
    let mut label = Label { is_silent: true, ..Label::default() };
    for word in
        named.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 1 || word.eq_ignore_ascii_case("i"))
    {
        let word = word.to_lowercase();
        let is_cjk = word.contains(is_unspaced);
        let length = if is_cjk { word.chars().count().div_ceil(2) } else { 1 };
        words += length;
        label.is_binding |= lexicon::cues(lexicon::hash(&word)).any(Cues::NEGATION)
            || (is_cjk && lexicon::unspaced_cues(&word).any(|(_, cues)| cues.any(Cues::NEGATION)));
        unknown += usize::from(is_cjk && length > 2);
        match if is_cjk { unspaced_sense(&word) } else { sense(&word) } {
            None => unknown += usize::from(!word.starts_with(|c: char| c.is_ascii_digit())),
            Some(Sense::Filler) => {}
            Some(Sense::Silent(role)) => roles.push(role),
            Some(Sense::Shown(role)) => {
                roles.push(role);
                label.is_silent = false;
            }
            Some(Sense::Binding(role)) => {
                roles.push(role);
                label.is_binding |= words <= MOST_WORDS;
            }
        }
    }
    label.is_binding |= text.contains(['❌', '🚫', '✗']);
    if named.trim().eq_ignore_ascii_case("what") {
        roles.push(Role::Lesson);
    }
    label.is_generic = unknown == 0 && !roles.is_empty();
    label.is_silent &= label.is_generic && !label.is_binding;
    let has = |role| roles.contains(&role);
    label.role = match roles.iter().max().copied() {
        _ if ["Learnings ", "Lessons ", "Gotchas ", "Decisions "].iter().any(|opener| named.starts_with(opener))
            && !has(Role::Aside) =>
        {
            Some(Role::Lesson)
        }
        _ if words > MOST_WORDS => None,
        _ if named.starts_with("Why ") => Some(Role::Reason),
        Some(Role::Lesson) if !label.is_generic && named.contains("Action") => None,
        _ if has(Role::Aside) && (unknown <= 1 || !has(Role::Lesson)) => Some(Role::Aside),
        _ if has(Role::Byline) && label.is_generic && !has(Role::Status) => Some(Role::Byline),
        Some(Role::Plain) if has(Role::Status) && label.is_generic => Some(Role::Status),
        Some(Role::Byline | Role::Status | Role::Plain) if !label.is_generic => None,
        Some(Role::Lesson) if unknown > 2 => Some(Role::Advice),
        role => role,
    };
    label
}

/// Whether a heading with a topic of its own still says that what follows was not chosen, or must not be done.
pub fn heads_asides(heading: &str) -> bool {
    let heading = heading.to_lowercase();
    let openers = ["option ", "alternative", "rejected", "next step", "todo", "anti-pattern", "❌", "proposed"];
    let phrases = [
        "not to ",
        "to avoid",
        "not work",
        "n't work",
        "don'ts",
        "out of scope",
        "non-goal",
        "must never",
        "禁止",
        "却下",
        "否决",
    ];
    openers.iter().any(|opener| heading.starts_with(opener)) || phrases.iter().any(|phrase| heading.contains(phrase))
}

/// Splits `**Label:** rest`, `**Label**: rest`, `Label: rest` or a line that is all bold.
pub fn split(text: &str) -> Option<(&str, &str)> {
    let (label, rest) = match ["**", "__"].iter().find_map(|mark| Some((mark, text.strip_prefix(mark)?))) {
        Some((mark, inner)) => {
            let (bold, rest) = inner.split_once(mark)?;
            match (bold.trim_end().strip_suffix([':', '：']), rest.strip_prefix([':', '：'])) {
                (Some(label), _) => (label, rest),
                (None, Some(rest)) => (bold, rest),
                (None, None) if rest.trim().is_empty() && !bold.ends_with(['.', '!', '。']) => (bold, ""),
                (None, None) => return None,
            }
        }
        None => {
            let head = &text[..text.floor_char_boundary(64)];
            let ends =
                |&(at, colon): &(usize, &str)| colon == "：" || text[at + 1..].starts_with(' ') || text.len() == at + 1;
            let (at, colon) = head.match_indices([':', '：']).find(ends)?;
            let label = &text[..at];
            let named = label.split('(').next().unwrap_or(label);
            let is_short =
                named.split_whitespace().count() <= 4 && named.chars().filter(|&c| is_unspaced(c)).count() <= 8;
            let is_whole = !named.is_empty() && label.contains('(') == label.ends_with(')');
            if !is_short || !is_whole || named.contains(['`', '"', ',', '.', '!', '?', '*', '[', '，', '。']) {
                return None;
            }
            (label, &text[at + colon.len()..])
        }
    };
    (label.len() <= 160 && label.contains(char::is_alphabetic)).then(|| (label.trim(), rest.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_are_split_however_they_are_marked() {
        for text in ["**Lesson:** rest", "**Lesson**: rest", "__Lesson:__ rest", "Lesson: rest", "Lesson：rest"] {
            assert_eq!(split(text), Some(("Lesson", "rest")), "{text}");
        }
        for text in ["**Never** do this", "See https://example.com", "At 10:30 it failed", "Pass `a: b` to it"] {
            assert_eq!(split(text), None, "{text}");
        }
    }

    #[test]
    fn roles_come_from_the_words() {
        let role = |text| classify(text).role;
        assert_eq!(["Things we learned", "经验教训", "Root cause"].map(role), [Some(Role::Lesson); 3]);
        assert_eq!(["Files changed", "Decided by"].map(role), [Some(Role::Status), Some(Role::Byline)]);
        assert_eq!(["Test harness for the importer", "Gardener"].map(role), [None; 2]);
    }

    #[test]
    fn a_label_that_reverses_its_list_is_binding() {
        for text in ["Do not", "Don't", "Rejected decisions", "What did not work", "Anti-patterns", "却下した案"] {
            assert!(classify(text).is_binding && !classify(text).is_silent, "{text}");
        }
    }
}
