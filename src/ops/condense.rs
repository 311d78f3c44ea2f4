//! One pass over one file: read, lay out, plan, summarise, validate, commit, record.

use super::context::Context;
use super::finish::{Finished, Mode};
use super::gate::{self, Gate};
use super::git::{self, GitWait};
use super::protection::{conflict_in, protection};
use super::save::Saving;
use super::stop::Stop;
use super::topics;
use super::trigger::{self, seen};
use crate::config::BUILTIN;
use crate::config::rules::Rules;
use crate::memory::archive::{Batch, Piece};
use crate::memory::layout::Layout;
use crate::memory::plan::{Fate, Moved, Plan};
use crate::memory::rebuild::{self, Rewrite, Unsound};
use crate::memory::splice;
use crate::memory::summary::Draft;
use crate::store::archive::Archive;
use crate::store::commit::{Locked, Way};
use crate::store::journal::Operation;
use crate::store::records::Records;
use crate::store::state::{Backoff, Outcome, Report, Seen};
use crate::store::{host_lock, read};
use crate::text::decode;
use crate::text::display::counted;
use crate::text::size::Measured;

/// One pass under way, with what it has learnt so far.
struct Pass<'a> {
    context: &'a Context,
    rules: &'a Rules,
    mode: Mode,
    /// Someone is waiting, so no model is called.
    is_at_once: bool,
    report: Report,
    file: Seen,
    engine_wait: Option<Backoff>,
    preview: Option<(Vec<u8>, Vec<u8>)>,
    is_cancelled: bool,
}

impl Context {
    pub fn condense(&self, rules: &Rules, mode: Mode) -> Finished {
        self.pass(rules, mode, false)
    }

    /// An automatic pass in which the built-in engine stands in for a model, whose settings and waits stay as they are.
    pub(super) fn condense_at_once(&self, rules: &Rules) -> Finished {
        self.pass(rules, Mode { if_needed: true, dry_run: false }, true)
    }

    fn pass(&self, rules: &Rules, mode: Mode, is_at_once: bool) -> Finished {
        let report = Report::new(&rules.path, Outcome::Condensed, "");
        let file = Seen { version: read::version(&rules.path), settings: rules.fingerprint, ..Seen::default() };
        let mut pass = Pass {
            context: self,
            rules,
            mode,
            is_at_once,
            report,
            file,
            engine_wait: None,
            preview: None,
            is_cancelled: false,
        };
        (pass.report.outcome, pass.report.detail) = match pass.run() {
            Ok(detail) => (Outcome::Condensed, detail),
            Err(Stop(Outcome::Unreadable, detail)) if mode.if_needed && self.own_wait(rules, pass.file).is_some() => {
                (Outcome::BackingOff, format!("not tried, because {detail}"))
            }
            Err(Stop(outcome, detail)) => (outcome, detail),
        };
        // The daemon may be waiting for its model, and counts that one's failures in the file's wait.
        if pass.is_cancelled || is_at_once && pass.report.outcome == Outcome::Busy {
            return Finished { report: pass.report, backoff: None, logged: false, preview: None };
        }
        Finished { preview: pass.preview, ..self.finish(pass.report, pass.file, mode, pass.engine_wait) }
    }
}

impl Pass<'_> {
    fn run(&mut self) -> Result<String, Stop> {
        let Self { context, rules, mode, .. } = *self;
        let records = Records::of(&context.config.state_folder, &rules.path);
        let mut locked = (!mode.dry_run && records.has_journal()).then(|| context.lock(rules, None)).transpose()?;

        let size = rules.path.metadata().ok().filter(|found| found.is_file()).map(|found| found.len());
        if let Some(bytes) = size.filter(|&bytes| mode.if_needed && trigger::is_surely_under(bytes, rules)) {
            (self.report.old_bytes, self.report.over_budget) = (Some(bytes as usize), Some(false));
            return Err(gate::within_budget(bytes as usize, rules));
        }
        let mut content = context.read(&rules.path);
        if let Some(journal) =
            (content.is_err() && locked.is_none() && !mode.dry_run).then(|| records.set_aside_that_fits()).flatten()
        {
            locked = Some(context.lock(rules, Some(&journal))?);
            content = context.read(&rules.path);
        }
        let content = content?;
        let (bytes, text) = (&content.bytes, content.text());
        self.file = seen(&text, self.file.version, rules);
        (self.report.old_bytes, self.report.over_budget) = (Some(bytes.len()), Some(self.file.over_budget));
        self.report.size = Measured::of(&rules.counted(&text), rules.budget);

        let (mut quiet_no_room, mut stepped_in) = (None, None);
        match if mode.if_needed { context.gate(rules, self.file) } else { Gate::Open } {
            Gate::Open => {}
            Gate::IfRoomOpened(stop) => quiet_no_room = Some(stop),
            Gate::BuiltinOnly(why) => stepped_in = Some(why),
            Gate::Shut(stop, engine_wait) => {
                self.engine_wait = engine_wait;
                return Err(stop);
            }
        }
        if let Some(why) = protection(&text, rules) {
            return Err(Stop(Outcome::Protected, why));
        }

        let archive = Archive::of(rules, bytes);
        let hints = topics::hints(rules, &text);
        let plan = Plan::new(Layout::of(&text, &hints), &rules.terms(&archive.path, mode.if_needed));
        self.check_room(&plan).map_err(|stop| quiet_no_room.unwrap_or(stop))?;
        self.check_git(&archive, bytes)?;
        let locked = if locked.is_some() || mode.dry_run { locked } else { Some(context.lock(rules, None)?) };
        if let Some(locked) = &locked {
            // No engine is paid for a pass that could not be committed.
            host_lock::take(&rules.named, &rules.profile)?;
            locked.check_writable()?;
            archive.check_writable()?;
        }

        let draft = self.draft(&plan, &mut stepped_in)?;
        let rewrite = rebuild::rewrite(&plan, draft, &hints).map_err(|unsound| match unsound {
            Unsound::NotSmaller { bytes } => Stop(
                Outcome::NotSmaller,
                format!("the result would still be {}, which saves too little", self.report.scale().in_words(bytes)),
            ),
            Unsound::Misread(why) => Stop(
                Outcome::Rejected,
                format!("the result was not written, because {why}; look for an unclosed fence or comment"),
            ),
        })?;
        let (old_bytes, new, way) = match &locked {
            Some(locked) => self.save(locked, &archive, &plan, bytes, &rewrite)?,
            None => (bytes.len(), splice::apply(bytes, &rewrite.splices), Way::Leased),
        };
        let new_text = decode::with_stand_ins(&new);
        self.file = seen(&new_text, read::version(&rules.path), rules);
        self.report.size = self.report.size.map(|size| size.rewritten_as(&rules.counted(&new_text)));
        (self.report.old_bytes, self.report.new_bytes) = (Some(old_bytes), Some(new.len()));
        (self.report.over_budget, self.report.archive) = (Some(self.file.over_budget), Some(archive.path.clone()));
        let mut detail = self.describe(&plan, rewrite.bullets, stepped_in, way);
        let unsafe_in_git = locked.and_then(|_| git::archive_warning(&rules.path, &archive.path));
        let missing = match archive.missing.contains(&archive.path) && !mode.dry_run {
            true => Some(
                "its archive was missing, so this is a new one: if you find the old one, append it to this".to_owned(),
            ),
            false => archive.missing_in_words(),
        };
        detail.extend(missing.into_iter().chain(unsafe_in_git).map(|warning| format!("; {warning}")));
        self.preview = mode.dry_run.then(|| (bytes.clone(), new));
        Ok(detail)
    }

    fn check_git(&mut self, archive: &Archive, content: &[u8]) -> Result<(), Stop> {
        let for_file = || self.mode.if_needed.then(|| GitWait::for_file(&self.rules.path, content)).flatten();
        let Some(wait) = GitWait::for_archive(archive, content.len()).or_else(for_file) else { return Ok(()) };
        self.file.is_checked_out = wait.ends_with_a_write;
        Err(wait.into())
    }

    /// `planned_on` is the content that the rewrite was made for.
    fn save(
        &mut self,
        locked: &Locked,
        archive: &Archive,
        plan: &Plan,
        planned_on: &[u8],
        rewrite: &Rewrite,
    ) -> Result<(usize, Vec<u8>, Way), Stop> {
        let piece = |moved: &Moved| Piece {
            under: moved.under.iter().map(|line| &planned_on[line.clone()]).collect(),
            is_heading: moved.is_heading,
            text: &planned_on[moved.text.clone()],
        };
        let regions = plan.layout.regions.iter().zip(&plan.fates);
        let kept =
            regions.filter(|(_, fate)| **fate == Fate::Kept).map(|(region, _)| &planned_on[region.range.clone()]);
        let torn =
            if plan.follows_a_merge() { git::torn_by_a_merge(self.rules, archive, planned_on) } else { Vec::new() };
        let pieces = torn.iter().map(|text| Piece { text, ..Piece::default() }).chain(rewrite.moved.iter().map(piece));
        let batch = Batch { staying: kept.collect(), pieces: pieces.collect(), dropped: &rewrite.dropped };
        let saving =
            Saving { locked, rules: self.rules, operation: Operation::Condense, leaving: Some((archive, batch)) };
        saving.run(|current| {
            // A model can take minutes, and git may have been used meanwhile.
            conflict_in(&self.rules.path, current).map_or(Ok(()), |why| Err(Stop(Outcome::Protected, why)))?;
            self.check_git(archive, current)?;
            let edited = "the text to be moved was edited during the pass, so it was left alone";
            splice::apply_to_current(planned_on, &rewrite.splices, current)
                .ok_or(Stop(Outcome::Changed, edited.to_owned()))
        })
    }

    fn check_room(&mut self, plan: &Plan) -> Result<(), Stop> {
        if plan.layout.text.trim().is_empty() {
            return Err(Stop(Outcome::NothingToEvict, "it is empty".to_owned()));
        }
        let takers = || plan.what_takes_the_room();
        // Moving its history would not bring it under the soft limit, and the budget does not call for that yet.
        let is_in_vain = plan.misses_aim && self.mode.if_needed || !plan.evicts_anything();
        let is_past_soft_limit = self.file.past_trigger && self.rules.aim != self.rules.budget;
        if is_in_vain && is_past_soft_limit && !trigger::is_near_budget(plan.layout.text, self.rules) {
            let (aim, takers) = (self.rules.aim, takers());
            let detail = format!("what must stay fills its host's soft limit of {aim}: {takers}; shorten those");
            return Err(Stop(Outcome::NothingToEvict, detail));
        }
        if !plan.evicts_anything() {
            let detail = match self.file.past_trigger {
                true => format!(
                    "it holds only text that must stay and its newest entries: {}; shorten those or raise the budget of {}",
                    takers(),
                    self.rules.budget
                ),
                false => {
                    "it holds only text that must stay and its newest entries, and is within its budget".to_owned()
                }
            };
            return Err(Stop(Outcome::NothingToEvict, detail));
        }
        self.report.ceiling_bytes = Some(plan.ceiling.bytes);
        if !plan.has_room() {
            let fixed = plan.unit().estimated(plan.fixed_and_room()[0]);
            let remedy = if self.file.past_trigger {
                "shorten those or raise the budget"
            } else {
                "it is within its budget, so nothing need be done"
            };
            let detail = format!(
                "with an empty summary it would still be {fixed}, which leaves no room: {}; {remedy}",
                takers()
            );
            return Err(Stop(Outcome::NoRoom, detail));
        }
        Ok(())
    }

    fn draft(&mut self, plan: &Plan, stepped_in: &mut Option<String>) -> Result<Draft, Stop> {
        if !plan.needs_engine() {
            return Ok(Draft::default());
        }
        if self.is_at_once && self.rules.engine != BUILTIN {
            stepped_in.get_or_insert_with(|| "a conversation was waiting".to_owned());
        }
        let engine = if stepped_in.is_some() { BUILTIN } else { &self.rules.engine };
        let summarised = self.context.summarise(engine, &plan.brief(), self.file.is_urgent());
        *stepped_in = stepped_in.take().or(summarised.stepped_in);
        (self.engine_wait, self.is_cancelled) = (summarised.engine_wait, summarised.is_cancelled);
        self.report.engine = Some(summarised.engine);
        (self.report.input_tokens, self.report.output_tokens) = summarised.tokens.unzip();
        self.report.model = summarised.tally;
        self.report.dropped_bullets = summarised.tally.map(|_| summarised.dropped);
        summarised.result.map_err(|(outcome, detail)| Stop(outcome, detail))
    }

    fn describe(&self, plan: &Plan, bullets: usize, stepped_in: Option<String>, way: Way) -> String {
        let (moved, kept) = if self.mode.dry_run { ("would move", "keep") } else { ("moved", "kept") };
        let mut detail = format!("{moved} {} to the archive", counted(plan.evicted_entries(), "entry", "entries"));
        if plan.needs_engine() {
            detail += &format!(" and {kept} {} in the summary", counted(bullets, "fact", "facts"));
        }
        if plan.shortened_lines() > 0 {
            let verb = if self.mode.dry_run { "shorten" } else { "shortened" };
            detail += &format!(" and {verb} {}", counted(plan.shortened_lines(), "line", "lines"));
        }
        if let Some(names) = plan.subjects_that_leave() {
            detail += &format!("; subjects that {}: {names}", if self.mode.dry_run { "would leave" } else { "left" });
        }
        if let Some(names) = plan.standing_that_leaves() {
            detail += &format!("; the budget has no room even for {names}: raise it, or shorten what matters less");
        }
        if let Some(why) = stepped_in {
            detail += &format!("; the built-in engine stepped in because {why}");
        } else if let Some(tally) = self.report.model {
            if tally.ungrounded > 0 {
                detail += &format!(
                    "; dropped {} of the model's {} bullets, which the entries do not support",
                    tally.ungrounded, tally.bullets
                );
            }
            if tally.discarded > 0 {
                detail +=
                    &format!("; the built-in engine covered for {} of {} replies", tally.discarded, tally.replies);
            }
        }
        if way == Way::Renamed {
            detail += "; it was replaced by rename, without a lease, which is a weaker guard against other writers";
        }
        if self.file.over_budget && plan.ceiling.can_fit {
            detail += &format!("; what was written meanwhile leaves it over its budget of {}", self.rules.budget);
        } else if self.file.over_budget {
            detail += &format!(
                "; it is still over its budget of {} because {}: shorten those or raise the budget",
                self.rules.budget,
                plan.what_takes_the_room()
            );
        }
        detail
    }
}
