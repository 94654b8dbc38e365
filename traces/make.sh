#!/bin/sh
# Remakes the example traces, their layouts, and the README's picture.
set -e
cd "$(dirname "$0")"

# Anneals are a fifth of their usual length, so that the other seven steps can be seen too.
for rule in mean-field boltzmann; do
    chipsim train xor --rule $rule --set anneal.duration=20us --patterns 2004 \
        --trace xor-$rule.vcd --trace-patterns 2000:2004
done

# Leakage is 50 times the usual, so that the droop stands out from the noise of refresh.
chipsim train xor --board xor-boards --patterns 1000 --idle 3s --set capacitor.leakage=4nA@idle \
    --trace capacitor-refresh.vcd --trace-time 3s:4s --signals "synapses.w[34]_*,refresh.*,dac.channel"

chipsim train xor --board cascade --set cascade.chips=2 --set cascade.placement=spread --patterns 1 \
    --trace vme-transfer.vcd --trace-time 545us:555us --signals "vme.*"

chipsim plot xor-boltzmann.vcd --output ../docs/xor-boltzmann.png
