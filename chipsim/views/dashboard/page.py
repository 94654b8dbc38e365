"""One tab: what its buttons do, and the loop that trains and draws in turn."""

import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from bokeh.core.property.validation import validate
from bokeh.core.templates import get_env
from bokeh.document import Document
from bokeh.layouts import column

from chipsim import units
from chipsim.errors import ChipsimError, SpecError, unknown
from chipsim.spec.task import Task
from chipsim.trace.signals import STEP_NAMES
from chipsim.views.dashboard.browser import Browser
from chipsim.views.dashboard.controls import Controls, plain_text
from chipsim.views.dashboard.panels import Panels

_TEMPLATE = get_env().from_string(Path(__file__).with_name("page.html").read_text("utf-8"))
_FRAME_SECONDS = 0.07
_LEAST_TRAINING_A_DRAWING = 2  # a large network gets fewer frames, and keeps its speed


class Page:
    def __init__(self, document: Document, files: Mapping[str, Task]) -> None:
        self._document, self._browser = document, Browser(document)
        self._controls = controls = Controls(files)
        self._status = plain_text("status", **{"font-size": "13px", "white-space": "pre"})
        self._command = plain_text("command", **{"font-family": "monospace", "user-select": "all"})
        self._status.name, self._command.name = "status", "command"
        self._stage = column(sizing_mode="stretch_both", name="stage", tags=self._browser.models)
        self._is_running = self._is_tick_due = False
        self._ticked_at = self._patterns_owed = self._drawing_seconds = 0.0
        self._choose_anew()
        self._draw()

        actions = {
            controls.run: self._run_or_pause,
            controls.restart: self._restart,
            controls.pattern: self._step_pattern,
            controls.step: self._step_once,
            controls.change: self._change,
            controls.inject: self._inject,
            controls.download: self._download,
        }
        for button, action in actions.items():
            button.on_click(self._handler(action))
        for widget in controls.of_the_series:
            widget.on_change("value", lambda attr, old, new: self._do(self._choose_anew))
        controls.software.on_change("active", lambda attr, old, new: self._do(self._choose_anew))

        document.title = "chipsim"
        document.template = _TEMPLATE
        for root in (controls.layout(), self._status, self._stage, self._command):
            document.add_root(root)

    def _handler(self, action: Callable[[], None]) -> Callable[[], None]:
        return lambda: self._do(action)

    def _do(self, action: Callable[[], None]) -> None:
        """Do what the user asked. A refusal becomes a message, and the page carries on."""
        self._controls.say("")
        self._attempt(action)
        self._attempt(self._draw)

    def _attempt(self, action: Callable[[], None]) -> None:
        try:
            action()
        except ChipsimError as error:
            self._controls.say(str(error), is_error=True)

    def _choose_anew(self) -> None:
        self._is_as_chosen = False
        self._power_on_settings: dict[str, str] = {}
        self._restart()

    def _restart(self) -> None:
        self._start(self._power_on_settings)

    def _start(self, settings: dict[str, str]) -> None:
        self._pause()
        self._series = self._controls.series(settings)
        self._is_as_chosen, self._power_on_settings = True, settings
        self._panels = Panels(self._series)
        self._stage.children = self._panels.rows()
        self._controls.offer_settings(self._series.lead)

    def _pause(self) -> None:
        self._is_running, self._controls.run.label = False, "Run"

    def _run_or_pause(self) -> None:
        if self._is_running:
            self._pause()
            return
        if self._series.is_over or not self._is_as_chosen:
            self._restart()
        self._is_running, self._controls.run.label = True, "Pause"
        self._ticked_at, self._patterns_owed = time.perf_counter(), 1.0
        self._tick_in(0)

    def _tick_in(self, seconds: float) -> None:
        if not self._is_tick_due:
            self._is_tick_due = True
            self._document.add_timeout_callback(self._tick, max(1, int(1000 * seconds)))

    def _tick(self) -> None:
        self._is_tick_due = False
        if not (self._is_running and self._browser.is_open):
            self._pause()
            return
        began = time.perf_counter()
        elapsed, self._ticked_at = began - self._ticked_at, began
        self._series.wall_seconds += elapsed
        pace = self._controls.patterns_a_second
        self._patterns_owed = min(self._patterns_owed + pace * elapsed, pace)
        try:
            self._train_and_draw()
        except ChipsimError as error:
            self._pause()
            self._controls.say(str(error), is_error=True)
            self._attempt(self._draw)
        is_behind = self._patterns_owed >= 1
        self._tick_in(0 if is_behind else began + _FRAME_SECONDS - time.perf_counter())

    def _train_and_draw(self) -> None:
        series, drawing = self._series, self._drawing_seconds
        lead, seconds = (
            series.lead,
            max(_FRAME_SECONDS - drawing, _LEAST_TRAINING_A_DRAWING * drawing),
        )
        if self._patterns_owed >= 1:
            self._patterns_owed -= series.advance(seconds, int(self._patterns_owed))
        if series.lead is not lead:
            self._controls.offer_settings(series.lead)
        if series.is_over:
            self._pause()
        if series.is_over or self._browser.keeps_up:
            began = time.perf_counter()
            self._draw()
            self._drawing_seconds += (time.perf_counter() - began - drawing) / 8

    def _step_pattern(self) -> None:
        self._pause()
        self._series.advance(0, 1)

    def _step_once(self) -> None:
        self._pause()
        self._series.step_once()

    def _change(self) -> None:
        controls, lead = self._controls, self._series.lead
        name, value = controls.setting.value, controls.value.value
        if name not in controls.settings:
            raise unknown("setting", name, controls.settings)
        if "@" in value:
            raise SpecError(f"{name} is {value!r}, but changes now; leave out the @")
        if lead.patterns and lead.machine.hardware and not controls.settings[name][0].fixed:
            self._series.change(name, value)
            controls.offer_settings(lead)
            controls.say(f"{name} is {value} from {units.show_ns(lead.machine.now_ns)} on.")
        else:
            self._start({**self._power_on_settings, name: value})
            controls.say(f"{name} is {value} from power-on, so the runs start again.")

    def _inject(self) -> None:
        lead = self._series.lead
        lead.inject(self._controls.fault.value)
        self._controls.say(f"Injected {lead.machine.description.faults[-1]}.")

    def _download(self) -> None:
        lead = self._series.lead
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"pattern-{lead.patterns}.vcd")
            count = lead.write_trace(path)
            self._browser.save(path.name, path.read_bytes())
        self._controls.say(f"{path.name} shows the patterns that come next: {count} of them.")

    def _draw(self) -> None:
        series, lead = self._series, self._series.lead
        parts = [
            f"{lead.lesson.rule}, run {len(series.finished) + 1} of {series.run_count}",
            f"{lead.patterns:,} patterns",
            f"hardware time {units.show_ns(lead.hardware_ns)}" if lead.machine.hardware else "",
            f"wall time {series.wall_seconds:.1f} s",
            f"step {STEP_NAMES[str(lead.step)]}" if lead.step else "",
        ]
        self._status.text = "   |   ".join(filter(None, parts))
        self._command.text = lead.command()
        with validate(False):  # checking every number takes longer than making it
            self._panels.show()
        self._browser.end_frame()
