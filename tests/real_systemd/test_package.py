"""One machine's life, in order: the first release, an upgrade, a reboot and a removal."""

import json
from types import SimpleNamespace

import pytest
from account import Account


@pytest.fixture(scope="module")
def packages(first_release, package):
    return {"first.deb": first_release, "new.deb": package}


@pytest.fixture(scope="module")
def users(guest):
    """Each was set up in another way under the first release, whose daemon has condensed their file."""
    users = {name: Account(guest, name) for name in ("packaged", "initialised", "copied")}
    users |= {name: Account(guest, name, lingers=False) for name in ("system", "paused")}
    for user in users.values():
        user.configure()
    users = SimpleNamespace(**users)
    guest.run("systemctl enable --now memcondense@system memcondense@paused")
    users.packaged.run("systemctl --user enable --now memcondense")
    users.initialised.run("memcondense init --yes")
    users.copied.run("cp /usr/bin/memcondense .; ./memcondense init --yes")
    for user in vars(users).values():
        user.assert_served()
    guest.run("systemctl stop memcondense@paused")
    return users


def units_of_the_package(users):
    return [users.system.system_unit, users.packaged.user_unit, users.initialised.user_unit]


def checksums(users):
    return [user.checksums() for user in vars(users).values()]


def test_an_upgrade_restarts_just_what_ran_the_old_program(guest, users):
    before, copy = checksums(users), users.copied.user_unit.pid()
    old = guest.run("sha256sum </usr/bin/memcondense")
    guest.run("dpkg -i /opt/new.deb")
    new = guest.run("sha256sum </usr/bin/memcondense")
    assert new != old
    for unit in units_of_the_package(users):
        assert unit.show("ActiveState", "NeedDaemonReload") == ["active", "no"]
        assert guest.run(f"sha256sum </proc/{unit.pid()}/exe") == new
    assert users.copied.user_unit.pid() == copy
    assert users.paused.system_unit.show("ActiveState") == ["inactive"]
    assert checksums(users) == before


def test_the_first_releases_state_is_carried_on(users):
    user = users.paused
    assert [json.loads(line)["outcome"] for line in user.run("memcondense log --json").splitlines()] == ["condensed"]
    assert "module_7.rs" in user.run(f"memcondense recall {user.file} module_7.rs")
    user.run(f"memcondense undo {user.file}")
    assert user.run(f"cat {user.file}") == user.all_written().strip()
    for user in (users.system, users.packaged, users.initialised):
        user.assert_served()
        assert user.run("memcondense log --json").count('"outcome":"condensed"') == 2


def test_policy_can_forbid_the_restart(guest, users):
    before = [unit.pid() for unit in units_of_the_package(users)]
    guest.run("printf '#!/bin/sh\\nexit 101\\n' | install /dev/stdin /usr/sbin/policy-rc.d")
    guest.run("dpkg -i /opt/new.deb; rm /usr/sbin/policy-rc.d")
    assert [unit.pid() for unit in units_of_the_package(users)] == before


def test_after_a_reboot_each_serves_with_nobody_logged_in(guest, users):
    first_boot = guest.run("cat /proc/sys/kernel/random/boot_id")
    guest.reboot()
    assert guest.run("cat /proc/sys/kernel/random/boot_id") != first_boot
    for user in (users.system, users.packaged, users.initialised, users.copied):
        user.assert_served()
    assert guest.run("loginctl list-sessions --no-legend") == ""
    assert guest.run("systemctl --failed --no-legend") == ""


def test_a_removal_stops_and_disables_and_leaves_every_file(guest, users):
    guest.run("systemctl stop memcondense@paused; systemctl --global enable memcondense")
    before, copy = checksums(users), users.copied.user_unit.pid()
    guest.run("dpkg --purge memcondense")
    assert guest.run("pgrep -x memcondense") == str(copy)
    enabled = guest.run("find /etc/systemd /home -type l -name 'memcondense*'")
    assert enabled == f"{users.copied.home}/.config/systemd/user/default.target.wants/memcondense.service"
    assert users.system.system_unit.show("LoadState") == users.packaged.user_unit.show("LoadState") == ["not-found"]
    assert checksums(users) == before
    for user in vars(users).values():
        guest.run(f"test -s {user.config}; test -s {user.home}/.local/state/memcondense/state.db")


def test_a_fresh_install_starts_nothing(guest, users):
    guest.run("dpkg -i /opt/new.deb")
    assert guest.run("pgrep -x memcondense") == str(users.copied.user_unit.pid())
