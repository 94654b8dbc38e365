"""The page's widgets, and the series that they describe."""

from collections.abc import Mapping, Sequence
from typing import Any

from bokeh.layouts import column, row
from bokeh.models.widgets.buttons import Button
from bokeh.models.widgets.inputs import Checkbox, Select, TextInput
from bokeh.models.widgets.markups import Div

from chipsim.errors import unknown
from chipsim.sim.live import LiveRun
from chipsim.sim.request import Request
from chipsim.spec import rules
from chipsim.spec.network import CONNECTIONS
from chipsim.spec.numbers import NO_LIMIT, whole_number
from chipsim.spec.setting import Setting
from chipsim.spec.task import Task
from chipsim.views.dashboard.series import Series

_BUILT_IN_TASKS = (
    "xor",
    *(f"parity:{bits}" for bits in (3, 4, 6)),
    *(f"replication:{bits}" for bits in (4, 6, 8, 16)),
    "delayed-xor",
)
_BOARDS = ("learning-chip", "cascade", "xor-boards", "software")
_PACES = {"10 a second": 10, "100 a second": 100, "500 a second": 500, "full speed": NO_LIMIT}
_FIRST_KNOBS = ("anneal.noise", "capacitor.leakage", "refresh.period", "anneal.final_gain")
_DEFAULT, _MOST_RUNS = "default", 20
_COMPACT = """
:host { font-size: 12px; margin: 2px 3px; min-width: 0; }
.bk-input { min-height: 26px; padding: 0 6px; }
.bk-btn { padding: 4px; }
"""


def _widget(kind: Any, name: str, **properties: Any) -> Any:
    """Tests and style sheets find a widget by its name, as a CSS class."""
    return kind(
        css_classes=[name], sizing_mode="stretch_width", stylesheets=[_COMPACT], **properties
    )


def plain_text(name: str, **styles: str) -> Any:
    return _widget(Div, name, render_as_text=True, styles=styles)


def _select(name: str, options: Sequence[str], value: str | None = None) -> Any:
    return _widget(
        Select, name, title=name.title(), options=list(options), value=value or options[0]
    )


def _chosen(name: str, value: str, offered: Sequence[str]) -> str | None:
    """A client can send any value, and a task or a board that is not offered would be a path."""
    if value not in offered:
        raise unknown(name, value, offered)
    return None if value == _DEFAULT else value


class Controls:
    def __init__(self, files: Mapping[str, Task]) -> None:
        self._files, self._tasks = files, [*_BUILT_IN_TASKS, *files]
        self.task, self.board = _select("task", self._tasks), _select("board", _BOARDS)
        self.rule = _select("rule", [_DEFAULT, *rules.FAMILIES])
        self.connect = _select("connect", [_DEFAULT, *CONNECTIONS])
        self.layers = _widget(TextInput, "layers", title="Layers", placeholder=_DEFAULT)
        self.seed = _widget(TextInput, "seed", title="Seed", value="0")
        self.runs = _widget(TextInput, "runs", title="Runs", value="5")
        self.patterns = _widget(
            TextInput, "patterns", title="Patterns", value="3000", placeholder="no end"
        )
        self.software = _widget(Checkbox, "software", label="Run software beside it")
        self.pace = _select("pace", list(_PACES), "500 a second")
        self.run = _widget(Button, "run", label="Run", button_type="primary")
        self.restart = _widget(Button, "restart", label="Restart")
        self.pattern = _widget(Button, "pattern", label="One pattern")
        self.step = _widget(Button, "step", label="One step")
        self.setting = _widget(Select, "setting", title="Setting")
        self.meaning = plain_text("meaning", color="#5b6470", height="32px", overflow="hidden")
        self.value = _widget(TextInput, "value")
        self.change = _widget(Button, "change", label="Change")
        self.fault = _widget(TextInput, "fault", value="stuck-neuron:3=+1")
        self.inject = _widget(Button, "inject", label="Inject fault")
        self.download = _widget(Button, "download", label="Download trace")
        self.message = plain_text("message")
        self.settings: dict[str, tuple[Setting, str]] = {}
        self.setting.on_change("value", lambda attr, old, new: self._show_setting())
        for button in (self.change, self.inject):
            button.update(sizing_mode="fixed", width=84, height=26)

    @property
    def of_the_series(self) -> list[Any]:
        """The fields whose change starts a new series."""
        return [
            self.task,
            self.board,
            self.rule,
            self.connect,
            self.layers,
            self.seed,
            self.runs,
            self.patterns,
        ]

    @property
    def patterns_a_second(self) -> int:
        return _PACES.get(self.pace.value, NO_LIMIT)

    def layout(self) -> Any:
        groups = [
            [
                [self.task, self.board],
                [self.rule],
                [self.layers, self.connect],
                [self.seed, self.runs, self.patterns],
                [self.software],
            ],
            [[self.run, self.restart], [self.pattern, self.step], [self.pace]],
            [[self.setting], [self.meaning], [self.value, self.change]],
            [[self.fault, self.inject], [self.download]],
            [[self.message]],
        ]
        rule = {"border-top": "1px solid #d9dde3", "padding": "5px 0"}
        return column(
            [
                column(
                    [row(line, sizing_mode="stretch_width") for line in group],
                    sizing_mode="stretch_width",
                    styles=rule,
                )
                for group in groups
            ],
            sizing_mode="stretch_width",
            name="controls",
        )

    def series(self, settings: Mapping[str, str]) -> Series:
        task = str(_chosen("task", self.task.value, self._tasks))
        request = Request(
            task=self._files.get(task, task),
            board=_chosen("board", self.board.value, _BOARDS),
            rule=_chosen("rule", self.rule.value, [_DEFAULT, *rules.FAMILIES]),
            connect=_chosen("connection", self.connect.value, [_DEFAULT, *CONNECTIONS]),
            layers=self.layers.value.strip() or None,
            seed=whole_number(self.seed.value, "seed"),
            settings=settings,
        )
        runs = whole_number(self.runs.value, "runs", 1, _MOST_RUNS)
        written = self.patterns.value.strip()
        patterns = whole_number(written, "patterns", 1, 10**15) if written else NO_LIMIT
        return Series(request, self.software.active, runs, patterns)

    def offer_settings(self, run: LiveRun) -> None:
        self.settings = {
            setting.name: (setting, text) for setting, text in run.changeable().items()
        }
        first = [name for name in _FIRST_KNOBS if name in self.settings]
        names = list(dict.fromkeys([*first, *self.settings]))
        if names != self.setting.options:
            self.setting.update(options=names, value=names[0])
        self._show_setting()

    def _show_setting(self) -> None:
        if self.setting.value in self.settings:
            setting, self.value.value = self.settings[self.setting.value]
            self.meaning.text = setting.meaning

    def say(self, text: str, is_error: bool = False) -> None:
        self.message.update(text=text, styles={"color": "#b3261e" if is_error else "#0b7a75"})
