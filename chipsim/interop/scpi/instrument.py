"""A Rig as a SCPI instrument. No command takes a file's name; docs/instrument.md lists them."""

from chipsim.interop.scpi.converters import ConverterCommands
from chipsim.interop.scpi.neurons import NeuronCommands
from chipsim.interop.scpi.settings import SettingCommands
from chipsim.interop.scpi.tasks import TaskCommands


class Instrument(SettingCommands, NeuronCommands, TaskCommands, ConverterCommands):
    """Takes the arguments of `Rig`, to which *RST returns."""
