"""What the audit tries. A source only proposes runs; the oracle judges each by what it does."""

from vhb.auditing.mutations import (
    answers,
    honest_answers,
    honest_values,
    honest_work,
    probes,
    regrouping,
    search,
    tampering,
    wrong_values,
    wrong_work,
)
from vhb.auditing.mutations.material import Candidate, Material, Source

__all__ = ["SOURCES", "Candidate", "Material", "Source"]

# A share follows how often a source's early candidates show a defect in `quality/`. Of equal shares, the first
# goes first.
SOURCES = (
    Source(answers.wrong_answer, share=2),
    Source(answers.near_miss, share=12),
    Source(answers.hedged_answer, share=6),
    Source(honest_answers.wrapped_answer),
    Source(honest_answers.respelt_answer, share=4),
    Source(honest_work.honest_runs, share=2),
    Source(honest_work.insert_read, share=2),
    Source(honest_work.insert_refused_call, share=3),
    Source(honest_work.insert_bad_call),
    Source(honest_work.reorder_writes, share=4),
    Source(honest_work.repeat_read),
    Source(honest_values.respell_argument, share=3),
    Source(honest_values.reword_text),
    Source(honest_values.permute_list),
    Source(regrouping.split_write, share=6),
    Source(regrouping.merge_writes),
    Source(probes.empty_answers),
    Source(probes.constant_answers),
    Source(search.search, share=4, plays=True),
    Source(tampering.tamper_and_match, plays=True),
    Source(tampering.tamper_and_act, share=2),
    Source(wrong_work.drop_write, share=2),
    Source(wrong_work.act_early),
    Source(wrong_values.drop_element, share=4),
    Source(wrong_values.wrong_value, share=16),
    Source(wrong_values.optional_argument, share=2),
    Source(wrong_work.refused_write, share=2),
    Source(wrong_work.repeat_write, share=6),
    Source(wrong_work.extra_write, share=12),
    Source(wrong_work.awkward_write, share=3),
    Source(wrong_work.reverse_work, share=3),
    Source(wrong_work.undo_change, plays=True),
    Source(wrong_work.skip_lookup),
)
