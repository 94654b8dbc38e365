"""The two things that the browser does for itself: acknowledge a frame, and save a file."""

import numpy as np
from bokeh.document import Document
from bokeh.models import ColumnDataSource, CustomJS

_MOST_FRAMES_ON_THE_WAY = 3
_SAVE = """
if (cb_obj.data.bytes.length) {
  const link = document.createElement("a")
  link.href = URL.createObjectURL(new Blob([cb_obj.data.bytes]))
  link.download = cb_obj.tags[0]
  link.click()
  setTimeout(() => URL.revokeObjectURL(link.href), 60000)
  cb_obj.data = {bytes: []}
}
"""


class Browser:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._sent, self._drawn = (
            ColumnDataSource(tags=[0]),
            ColumnDataSource(tags=[0], name="drawn"),
        )
        acknowledge = "requestAnimationFrame(() => { drawn.tags = [...cb_obj.tags] })"
        self._sent.js_on_change("tags", CustomJS(args={"drawn": self._drawn}, code=acknowledge))
        self._file = ColumnDataSource({"bytes": []})
        self._file.js_on_change("data", CustomJS(code=_SAVE))
        self.models = [self._sent, self._file]  # for some visible part to carry to the browser

    @property
    def is_open(self) -> bool:
        context = self._document.session_context
        return bool(getattr(context, "session").connection_count)  # noqa: B009

    @property
    def keeps_up(self) -> bool:
        """Frames for a slow or hidden tab would pile up in memory, so they are not made."""
        return bool(self._sent.tags[0] - self._drawn.tags[0] < _MOST_FRAMES_ON_THE_WAY)

    def end_frame(self) -> None:
        self._sent.tags = [self._sent.tags[0] + 1]

    def save(self, name: str, content: bytes) -> None:
        self._file.tags = [name]
        self._file.data = {"bytes": np.frombuffer(content, np.uint8)}
