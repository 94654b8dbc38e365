"""A trace, as pywellen reads it."""

import bisect

import pywellen


class Waves:
    def __init__(self, path):
        waveform = pywellen.Waveform(str(path))
        assert (waveform.timescale.factor, waveform.timescale.unit.to_exponent()) == (1, -9)
        self.changes = {v.full_name: list(v.signal) for v in waveform.all_vars()}

    def at(self, name, time_ns):
        changes = self.changes[name]
        return changes[bisect.bisect_right(changes, time_ns, key=lambda c: c[0]) - 1][1]

    def becomes(self, name, value):
        return [time_ns for time_ns, new in self.changes[name][1:] if new == value]

    def messages(self):
        """Decode GPIB as a listener would: the bytes under ATN, and the data up to EOI."""
        messages, commands, data = [], [], []
        for time_ns in self.becomes("gpib.dav", 1):
            (commands if self.at("gpib.atn", time_ns) else data).append(
                self.at("gpib.dio", time_ns)
            )
            if self.at("gpib.eoi", time_ns):
                messages.append((bytes(commands).hex(" "), bytes(data).hex(" ")))
                commands, data = [], []
        return messages
