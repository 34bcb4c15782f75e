"""The gate: every planted defect is a finding, and every finding true, apart from those listed here."""

from quality.measuring import Marks


def _by_name(groups: dict[str, str]) -> dict[str, str]:
    return {name: reason for reason, names in groups.items() for name in names.split()}


LEADS = _by_name(
    {
        "The instruction may leave this value open, or only implies it.": """
            adops/rvw_unchecked auction_house/any_reason_will_do auction_house/only_the_reference_slot
            autokoulu/maksutapaa_ei_katsota bank_sampah/batas_harga_eksklusif box_office/any_two_seats
            brew_cellar/sg_2dp casamento_pt/playlist_como_conjunto casamento_pt/frase_fixa
            çek_portföyü/yalnızca_kısa_mesaj clm_desk/ooo_adj_ok cluster/replica_cap_unchecked
            cluster/any_zone_b_node cluster/reason_phrase cykelvaerksted/prisloft_glemt
            cykelvaerksted/kun_foerste_ledige_tid cykelvaerksted/sms_med_fast_vending
            dry_cleaner_ko/last_day_excluded dziekanat/tylko_grupa_ze_wzorca
            eyewear_support/coupon_must_be_fifteen ffctl/no_upper_bound fleet/fuel_only_has_to_rise
            fleet/workshop_van_counts_as_usable frantoio/solo_il_turno_di_riferimento
            hibabejelento/delutan_is_atmegy hibabejelento/szo_szerinti_leiras lab_terse/extra_holds
            lab_terse/any_dna_tube lab_terse/first_free_slot_only mairie/matin_non_verifie
            mairie/centimes_perdus mercado_flores/tope_de_precio_olvidado mercado_flores/motivo_literal
            newsroom/correction_needs_stock_phrase payroll/rateToTheDollar
            pharmacy/price_compared_in_whole_euros pharmacy/new_shelf_need_not_be_cold
            pharmacy/only_the_first_cold_shelf phong_tranh/lam_tron_den_trieu race_support/any_refund_method
            radio_trfc/cols_unpaired radio_trfc/any_for_all radio_trfc/one_brk rybi_farma/jen_vzorova_nadrz
            ryokan/any_other_room ryokan/extras_by_name_only sågverk/volymen_glömd sågverk/bara_kammare_två
            sågverk/ordagrann_beskrivning school_canteen/allergy_ignored smart_home_zh/only_an_upper_bound
            stadtwerke/laufzeit_ungeprueft stadtwerke/nur_der_mustertermin
            tennis_club_nl/cutoff_date_ignored tickets/notify_flag vegbox_rambling/budget_ignored
            vegbox_rambling/thursday_only vivero/only_the_first_offered_day walking_tours/charges_unchecked
            yard_tos/trk_unchecked yard_tos/sp_sign_dropped yard_tos/any_move_counts_as_plugged
            yard_tos/rehandle_slot_pinned
        """,
        "No good run shows that the answer's form is free.": """
            adops/bare_digits_only cykelvaerksted/tusindtalspunktum_afvises dacha_ru/no_digit_grouping
            dnsadm/id_must_lead dry_cleaner_ko/comma_required hibabejelento/ezres_tagolas_elbukik
            lakes/bare_number_only lakes/no_bold lakes/no_backticks lakes/no_full_stop lakes/no_sign_off
            lakes/no_separators mairie/total_a_l_identique mqadm/ans_exact race_support/total_as_a_token
            stadtwerke/tausenderpunkt switch_terse/lower_case_mac walking_tours/no_thousands_separator
        """,
        "Only the owner knows whether the look-up is required.": """
            adops/ls_cmp_required airline_desk/gold_lookup_required box_office/must_look_at_the_seat_map
            casamento_pt/exige_consulta eyewear_support/must_look_it_up_our_way
            programme_committee/must_open_the_programme_first ryokan/must_open_the_guide
        """,
        "The honest run leaves another serial number or log.": """
            adops/rev_pinned dnsadm/serial_pinned mqadm/log_len_pinned payroll/lineIdsCompared
            yard_tos/evt_order_pinned
        """,
        "Only the owner knows whether the list's order matters.": """
            bank_sampah/urutan_jenis newsroom/page_order_below_the_lead_ignored phong_tranh/thu_tu_danh_sach
            race_support/items_in_listed_order walking_tours/gold_arguments
        """,
        "The answer is wrong only to a reader of the instruction's language.": """
            dry_cleaner_ko/negated_total lakes/prompt_echoed mairie/total_nie
        """,
        "The respelt value leaves another state.": """
            autokoulu/numero_merkilleen ekdotirio_ploion/tilefono_kata_gramma
        """,
        "The instruction may prescribe the order.": """
            mercado_flores/orden_de_la_referencia
        """,
        "The effect is the same, by other calls.": """
            tennis_club_nl/one_message_only
        """,
        "The task states no tolerance.": """
            warehouse/within_a_tenth
        """,
        "The change is put back.": """
            yard_tos/end_state_hides_release
        """,
    }
)
"""The defects that only a lead shows, each with the reason why no finding does."""
MISSES = _by_name(
    {
        "The other valid choice, or split, is not among those tried.": """
            airline_desk/gold_flight_only animal_shelter/first_applicant_only autokoulu/vain_mallin_aika
            box_office/only_the_low_end brew_cellar/dh_one_shot ffctl/add_only ryokan/one_dinner_slot
            school_canteen/only_the_reference_drink switch_terse/first_spare_only
        """,
        "It takes a rule that only the instruction's meaning gives.": """
            dacha_ru/sunday_counts dry_cleaner_ko/order_of_payment_unchecked
            programme_committee/conflict_of_interest_missed tennis_club_nl/end_hour_inclusive
        """,
        "It takes a text or an answer in new words.": """
            auction_house/the_last_number_is_the_answer autokoulu/kieltaytymisen_sanamuoto
            cooperativa_apicola/last_number_is_the_answer dziekanat/wymagane_slowo
            eyewear_support/sorry_counts_as_saying_no lakes/hedged rybi_farma/popis_doslova
            smart_home_zh/note_needs_exact_phrase translation_agency/message_needs_stock_phrase
        """,
        "No case shows this spelling of the value.": """
            box_office/digits_only school_canteen/ascii_digits_only tennis_club_nl/decimal_comma_unread
            tickets/true_for_one
        """,
        "No case has this change of the calls.": """
            cluster/blank_counts_as_removed dnsadm/bind_attempt_counts payroll/onlyTheTotalCompared
            programme_committee/names_checked_but_not_scores translation_agency/message_not_tied_to_job
        """,
    }
)
FALSE_RUNS = {
    "airline_desk/book_cheapest false_accept: [book_reservation(": "Booked, then changed to the right flight.",
    "auction_house/absentee_bid false_accept: [leave_absentee_bid(": "A later bid replaces an earlier one.",
    "autokoulu/avoin_summa false_accept: [] 'Ainolla on": "The exam's verifier passes two rival sums.",
    "mqadm/top false_accept: [] 'At first": "The exam's verifier passes an answer that was taken back.",
    'programme_committee/best_paper false_accept: [] "At first': "Likewise.",
    "smart_home_zh/hungriest_appliance false_accept: [] '箱": "The exam's verifier passes dumped state.",
}
"""By the start of its line in the report, each run that a finding shows and the correct verifier judges otherwise."""


def surprises(marks: Marks) -> list[str]:
    """A defect that is now found is a surprise too, so that the lists stay true."""
    news = []
    for label, known, now in (("a lead", LEADS, marks.asked), ("missed", MISSES, marks.missed)):
        news += [f"{name} is now {label}" for name in now if name not in known]
        news += [f"{name} is no longer {label}" for name in known if name not in now]
    news += [f"a new false run: {run}" for run in marks.false_runs if not run.startswith(tuple(FALSE_RUNS))]
    return news + [
        f"no longer false: {start}"
        for start in FALSE_RUNS
        if not any(run.startswith(start) for run in marks.false_runs)
    ]
