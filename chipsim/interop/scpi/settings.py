"""The commands that change and read settings."""

from chipsim import units
from chipsim.errors import SpecError
from chipsim.interop.scpi.device import command
from chipsim.interop.scpi.formats import Reply
from chipsim.interop.scpi.machine import MachineCommands
from chipsim.interop.scpi.parameters import as_given, bounded, choice, is_word, text
from chipsim.interop.scpi.syntax import Datum, Word
from chipsim.spec.board import find_setting
from chipsim.spec.setting import Setting
from chipsim.spec.settings import Settings


def _shown(setting: Setting, settings: Settings) -> str:
    if setting.name not in settings.entries():
        raise SpecError(f"{setting.name} has no value here; load a task that uses it")
    return setting.show(settings.value(setting.name))


class SettingCommands(MachineCommands):
    def _setting(self, name: str) -> Setting:
        return find_setting(name.lower(), self._board.machine, self._board.name)

    def _written(self, setting: Setting, value: Datum) -> str:
        """Return a parameter as `--set` takes it."""
        machine = self.rig.machine
        if is_word(value, "DEFault"):
            initial = self._fresh_rig().machine.settings
            controller = machine.controller
            return _shown(
                setting, controller.lesson.with_defaults(initial) if controller else initial
            )
        is_limit = is_word(value, "MINimum") or is_word(value, "MAXimum")
        if is_limit and setting.kind not in ("time", "real", "whole"):
            raise SpecError(f"{setting.name} has no limits; give a value")
        if isinstance(value, str) and not is_limit:
            return str(value)
        low = setting.low
        if setting.on_tick and low:
            low = max(low, units.seconds(machine.settings.tick_ns))
        number = bounded(value, low, setting.high, setting.unit, rounds=setting.kind == "whole")
        return f"{number}{setting.unit}"

    @command("SETTing", text, as_given)
    def change_setting(self, name: str, value: Datum) -> None:
        setting = self._setting(name)
        self.rig.set({setting.name: self._written(setting, value)})

    @command("SETTing?", text, choice("MINimum", "MAXimum", "DEFault"), converts_default=True)
    def setting(self, name: str, special: str = "") -> Reply:
        setting = self._setting(name)
        if not special:
            return _shown(setting, self.rig.machine.settings)
        return setting.show(setting.parse(self._written(setting, Word(special))))
