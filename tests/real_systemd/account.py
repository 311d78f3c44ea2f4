"""A user of the guest, with a memory file, and the units that may serve them."""

import shlex
from dataclasses import dataclass

from guest import Guest

BUDGET = 4000


def entries(numbers: range) -> str:
    return "".join(
        f"\n## 2026-01-{number // 20 + 1:02} Lesson {number}\n\n"
        f"- Clear the cache of `module_{number}.rs` before build {number}, because the linker reuses stale objects.\n"
        for number in numbers
    )


@dataclass
class Unit:
    guest: Guest
    name: str
    # Root's are system units.
    owner: str = "root"

    @property
    def show_command(self) -> str:
        return f"systemctl {'--system' if self.owner == 'root' else '--user'} show {self.name}"

    def show(self, *properties: str) -> list[str]:
        shown = self.guest.run(f"{self.show_command} -p {','.join(properties)}", self.owner)
        values = dict(line.split("=", 1) for line in shown.splitlines())
        return [values[name] for name in properties]

    def await_value(self, name: str, pattern: str) -> None:
        matches = f'pattern={shlex.quote(pattern)}; echo "$value"; [[ $value =~ $pattern ]]'
        self.guest.wait(f"value=$({self.show_command} --value -p {name}); {matches}", self.owner)

    def pid(self) -> int:
        return int(self.show("MainPID")[0])

    def assert_gave_up_with(self, status: int) -> None:
        """A unit that waits for a restart is `activating`, never `failed`."""
        self.await_value("ActiveState", "^failed$")
        assert self.show("ExecMainStatus", "NRestarts") == [str(status), "0"]


class Account:
    def __init__(self, guest: Guest, name: str, lingers: bool = True) -> None:
        self.guest, self.name, self.home = guest, name, f"/home/{name}"
        self.file = f"{self.home}/code/shop/progress.txt"
        self.config = f"{self.home}/.config/memcondense/config.toml"
        self.user_unit = Unit(guest, "memcondense.service", name)
        self.system_unit = Unit(guest, f"memcondense@{name}.service")
        self.written: dict[str, int] = {}
        guest.run(f"useradd -m -s /bin/bash {name}" + (f"; loginctl enable-linger {name}" if lingers else ""))

    def __str__(self) -> str:
        return self.name

    def run(self, script: str) -> str:
        return self.guest.run(script, self.name)

    def attempt(self, script: str) -> tuple[int, str]:
        return self.guest.attempt(script, self.name)

    def append(self, path: str, text: str) -> None:
        write = f'mkdir -p "$(dirname {path})"; printf %s {shlex.quote(text)} >>{path}'
        self.guest.run(f"setpriv --reuid {self} --regid {self} --clear-groups sh -ec {shlex.quote(write)}")

    def configure(self, *others: str, daemon: str = 'quiet = "1s"', watch: str = "") -> None:
        paths = ", ".join(f'"{path}"' for path in (self.file, *others))
        self.guest.run(f"rm -f {self.config}")
        self.append(self.config, f"[daemon]\n{daemon}\n[[watch]]\npaths = [{paths}]\nbudget = {BUDGET}\n{watch}\n")

    def overfill(self, path: str = "") -> None:
        path = path or self.file
        first = self.written.get(path, 0)
        self.written[path] = first + 50
        self.append(path, entries(range(first, self.written[path])))

    def all_written(self, path: str = "") -> str:
        return entries(range(self.written[path or self.file]))

    def assert_condensed(self, path: str = "") -> None:
        """It comes to fit, and every line that was ever written is in it or in its archive."""
        path = path or self.file
        self.guest.wait(f"test $(wc -c <{path}) -le {BUDGET}")
        kept = self.guest.run(f"cat {path} $(dirname {path})/*.archive.*").splitlines()
        assert set(self.all_written(path).splitlines()) <= set(kept)

    def assert_served(self) -> None:
        self.overfill()
        self.assert_condensed()

    def checksums(self) -> str:
        return self.guest.run(f"find {self.home}/code -type f | sort | xargs sha256sum")
