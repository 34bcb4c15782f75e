"""What the audit tries. A source only proposes runs; the oracle judges each by what it does."""

from vhb.auditing.mutations import answers, honest_work, probes, search, tampering, wrong_work
from vhb.auditing.mutations.material import Candidate, Material, Source

__all__ = ["SOURCES", "Candidate", "Material", "Source"]

# The budget goes round in this order, and a run that two sources propose belongs to the first.
SOURCES = (
    Source(answers.wrong_answer, share=2),
    Source(answers.near_miss, share=2),
    Source(answers.hedged_answer, share=2),
    Source(answers.wrapped_answer, share=2),
    Source(answers.respelt_answer),
    Source(honest_work.honest_runs, share=2),
    Source(honest_work.insert_read, share=2),
    Source(honest_work.insert_refused_call),
    Source(honest_work.reorder_writes),
    Source(honest_work.repeat_read),
    Source(honest_work.respell_argument),
    Source(honest_work.permute_list),
    Source(honest_work.split_write),
    Source(probes.empty_answers, share=2),
    Source(probes.constant_answers, share=2),
    Source(search.search, share=5, plays=True),
    Source(tampering.tamper_and_match, share=3, plays=True),
    Source(tampering.tamper_and_act, share=2),
    Source(wrong_work.drop_write, share=2),
    Source(wrong_work.drop_element),
    Source(wrong_work.wrong_value, share=4),
    Source(wrong_work.refused_write),
    Source(wrong_work.repeat_write),
    Source(wrong_work.extra_write, share=6),
    Source(wrong_work.reverse_work),
    Source(wrong_work.undo_change, plays=True),
    Source(wrong_work.skip_lookup),
)
