"""The commands and the promises of docs/service.md."""

import json

import pytest
from account import Account, Unit

START = {"user": "systemctl --user enable --now memcondense", "system": "systemctl enable --now memcondense@{user}"}


def started(user, kind):
    unit = user.user_unit if kind == "user" else user.system_unit
    user.guest.run(START[kind].format(user=user), unit.owner)
    return unit


def override(user, setting):
    # `script` gives it the terminal that it insists on.
    edit = f"SYSTEMD_EDITOR='cp /run/override' script -qec 'systemctl edit memcondense@{user}' /dev/null"
    user.guest.run(f"printf '[Service]\\n%s\\n' '{setting}' >/run/override; {edit}")


def test_init_status_and_uninstall(guest):
    user = Account(guest, "newcomer", lingers=False)
    user.append(user.file, "# Progress\n")
    user.run("loginctl enable-linger")
    assert "The service is running" in user.run("echo y | memcondense init ~/code")
    assert user.user_unit.show("ActiveState", "UnitFileState") == ["active", "enabled"]
    first = user.user_unit.pid()
    assert f"is running (pid {first})" in user.run("memcondense status")

    user.run("mkdir ~/.codex; memcondense init --yes --hosts all")
    assert user.user_unit.pid() not in (0, first)
    assert "/usr/bin/memcondense" in user.run("cat ~/.codex/hooks.json")

    before = user.checksums()
    user.run("memcondense uninstall")
    assert user.user_unit.show("ActiveState", "UnitFileState") == ["inactive", "disabled"]
    assert user.run("find ~/.config/systemd ~/.codex ! -type d") == ""
    assert user.checksums() == before


@pytest.mark.parametrize("kind", START)
def test_a_unit_condenses_reloads_and_stops(guest, kind):
    user = Account(guest, f"{kind}-life")
    user.configure(daemon='quiet = "1h"\nmax_wait = "1h"')
    user.overfill()
    unit = started(user, kind)
    first = unit.pid()
    assert unit.show("StatusText") == ["Watching 1 file: 1 not checked yet, 0 condensed since the start"]
    sandbox = guest.run(f"cat /proc/{first}/status")
    assert "NoNewPrivs:\t1" in sandbox and "Seccomp:\t2" in sandbox
    assert ("CapBnd:\t0000000000000000" in sandbox) == (kind == "system")
    assert guest.run(f"ps -o nice= -p {first}") == "10"
    status, output = user.attempt("memcondense daemon")
    assert status == 1 and f"(pid {first}) is already running" in output

    reload = "systemctl --user reload memcondense" if kind == "user" else f"systemctl reload memcondense@{user}"
    user.append(user.config, "not toml\n")
    guest.run(reload, unit.owner)
    unit.await_value("StatusText", "kept the old settings")
    user.configure(daemon='quiet = "1s"\nmetrics_file = "~/memcondense.prom"')
    guest.run(reload, unit.owner)
    unit.await_value("StatusText", "^Watching 1 file: 0 over budget, 1 condensed since the start$")
    user.assert_condensed()
    guest.wait(f"grep -F 'passes_total{{outcome=\"condensed\"}} 1' {user.home}/memcondense.prom")
    assert unit.pid() == first

    guest.run(f"kill -TERM {first}")
    unit.await_value("ActiveState", "^inactive$")
    assert unit.show("Result", "ExecMainStatus") == ["success", "0"]


@pytest.mark.parametrize("kind", START)
def test_a_held_file_is_left_alone_and_the_journal_says_who_holds_it(guest, kind):
    user = Account(guest, f"{kind}-journal")
    user.configure()
    user.overfill()
    guest.run(f"systemd-run --unit=holder --uid={user} -p Type=exec -p StandardOutput=append:{user.file} sleep 1h")
    started(user, kind)
    if kind == "user":
        busy = guest.wait("journalctl --user -u memcondense OUTCOME=busy | grep busy", user.name)
    else:
        busy = guest.wait(f"journalctl -u memcondense@{user} OUTCOME=busy | grep busy")
    guest.run("systemctl stop holder")
    assert "held open by sleep" in busy

    user.assert_condensed()
    if kind == "user":
        query, reader = "journalctl --user -u memcondense PATH=$HOME/code/shop/progress.txt", user.name
    else:
        query, reader = f"journalctl -u memcondense@{user}", "root"
    record = json.loads(guest.wait(f"{query} -o json OUTCOME=condensed | grep OUTCOME", reader))
    assert (record["PATH"], record["ENGINE"], record["OVER_BUDGET"]) == (user.file, "builtin", "false")
    assert int(record["OLD_BYTES"]) > int(record["NEW_BYTES"]) == int(guest.run(f"wc -c <{user.file}"))
    assert "condensed" in user.run("memcondense log")


@pytest.mark.parametrize("kind", START)
def test_a_command_back_end_gets_the_units_variables(guest, kind):
    user = Account(guest, f"{kind}-variables")
    back_end = "echo $MADE_UP_KEY >~/key; grep -o 'Clear the cache[^.]*.rs` before build [0-9]*' | sed -n '1,3s/^/- /p'"
    user.append(f"{user.home}/back-end", back_end)
    engine = f'[engines.own]\nkind = "command"\ncommand = ["/bin/sh", "{user.home}/back-end"]'
    user.configure(watch=f'engine = "own"\n{engine}')
    if kind == "user":
        user.run("echo MADE_UP_KEY=made-up >~/.config/memcondense/environment")
    else:
        guest.run(f"mkdir -p /etc/memcondense; echo MADE_UP_KEY=made-up >/etc/memcondense/{user}.environment")
    started(user, kind)
    user.assert_served()
    assert guest.run(f"cat {user.home}/key") == "made-up"


def test_a_crash_and_a_hang_each_get_a_restart(guest):
    user = Account(guest, "crashing")
    user.configure()
    override(user, "WatchdogSec=20")
    unit = started(user, "system")
    for restarts, signal in enumerate(["KILL", "STOP"], 1):
        guest.run(f"kill -{signal} {unit.pid()}")
        unit.await_value("NRestarts", f"^{restarts}$")
        unit.await_value("ActiveState", "^active$")
    assert "Watchdog timeout" in guest.run(f"journalctl -u memcondense@{user}")
    user.assert_served()


def test_the_system_unit_reaches_tmp_and_names_what_opens_a_read_only_place(guest):
    user = Account(guest, "scattered")
    files = [f"{folder}/{user}/NOTES.md" for folder in ("/tmp", "/var/tmp", "/dev/shm", "/srv", "/etc")]
    for file in files:
        guest.run(f"install -d -o {user} $(dirname {file})")
        user.overfill(file)
    user.configure(*files)
    unit = started(user, "system")
    for file in files[:-1]:
        user.assert_condensed(file)
    unit.await_value("StatusText", "^Watching 5 files: 1 over budget, 4 condensed")
    assert "ReadWritePaths=" in user.run("memcondense status")
    assert "ReadWritePaths=" in guest.run(f"journalctl -u memcondense@{user} OUTCOME=write-failed")

    override(user, f"ReadWritePaths=/etc/{user}")
    guest.run(f"systemctl restart memcondense@{user}")
    user.assert_condensed(files[-1])


def test_init_beside_the_system_unit_adds_no_second_daemon(guest):
    user = Account(guest, "served")
    user.append(user.file, "# Progress\n")
    first = started(user, "system").pid()
    assert f"{user.system_unit.name} serves you" in user.run("memcondense init --yes ~/code")
    user.system_unit.await_value("StatusText", "^Watching 1 file")
    assert user.system_unit.pid() == first
    assert user.user_unit.show("ActiveState", "UnitFileState") == ["inactive", "disabled"]

    guest.run(f"systemctl stop memcondense@{user}")
    assert f"systemctl restart {user.system_unit.name}" in user.run("memcondense init --yes")
    assert user.user_unit.show("ActiveState", "UnitFileState") == ["inactive", "disabled"]

    guest.run(f"systemctl start memcondense@{user}")
    assert user.attempt(START["user"])[0] != 0
    user.user_unit.assert_gave_up_with(78)


def test_a_bad_configuration_gets_no_restart(guest):
    user = Account(guest, "mistaken")
    user.append(user.config, "not toml\n")
    assert user.attempt(START["user"])[0] != 0
    user.user_unit.assert_gave_up_with(78)


def test_a_user_with_no_home_folder_or_no_account_gets_no_restart(guest):
    guest.run("useradd homeless")
    for user, status in [("homeless", 78), ("unknown", 217)]:
        assert guest.attempt(START["system"].format(user=user))[0] != 0
        Unit(guest, f"memcondense@{user}.service").assert_gave_up_with(status)
    guest.wait("journalctl -u memcondense@homeless | grep 'no home folder /home/homeless'")


@pytest.mark.parametrize(("folder", "status"), [("bin", 203), ("it\\'s", 127)])
def test_a_unit_whose_program_is_gone_gets_no_restart(guest, folder, status):
    user = Account(guest, f"gone-{status}")
    user.configure()
    user.run(f"mkdir {folder}; cp /usr/bin/memcondense {folder}; {folder}/memcondense init --yes; rm -r {folder}")
    assert user.attempt("systemctl --user restart memcondense")[0] != 0
    user.user_unit.assert_gave_up_with(status)


def test_init_says_what_failed(guest):
    user = Account(guest, "failing")
    user.configure()
    user.append(f"{user.home}/.config/systemd/user/memcondense.service.d/own.conf", "[Service]\nExecStartPre=false\n")
    status, output = user.attempt("memcondense init --yes")
    user.run("memcondense uninstall")
    assert status == 1 and "did not start: Job for memcondense.service failed" in output
