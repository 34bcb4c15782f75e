"""The office of an animal shelter: foster homes, vaccinations and adoptions."""

import re
from datetime import date
from typing import Literal

import vhb
from quality.planting import Exam, Witness, call, only_on, plus, saying, without


def _animal(name, species, weight_kg, carer=None, traits=(), status="in care"):
    return {
        "name": name,
        "species": species,
        "weight_kg": weight_kg,
        "carer": carer,
        "traits": list(traits),
        "status": status,
    }


def _shot(animal, vaccine, given_on):
    return {"animal": animal, "vaccine": vaccine, "given_on": given_on}


STATE = {
    "animals": {
        "A1": _animal("Biscuit", "dog", 14.2, None, ["house trained"]),
        "A2": _animal("Pepper", "cat", 3.9, "F2", ["shy"]),
        "A3": _animal("Pepper", "dog", 22.5, "F3"),
        "A4": _animal("Mabel", "cat", 4.4, "F2", ["indoor only"]),
        "A5": _animal("Clover", "rabbit", 1.8),
        "A6": _animal("Otis", "cat", 5.1, "F5", ["good with children"]),
    },
    "carers": {
        "F1": {"name": "Hannah Brooks", "takes": ["dog"], "places": 1, "garden": True},
        "F2": {"name": "Imran Qureshi", "takes": ["cat", "rabbit"], "places": 3, "garden": True},
        "F3": {"name": "Greta Novak", "takes": ["dog"], "places": 1, "garden": True},
        "F4": {"name": "Leo Marsh", "takes": ["dog", "cat"], "places": 2, "garden": False},
        "F5": {"name": "Yvonne Adeyemi", "takes": ["dog", "cat"], "places": 2, "garden": True},
    },
    "vaccinations": [
        _shot("A2", "rabies", "2025-01-14"),
        _shot("A3", "distemper", "2025-02-03"),
        _shot("A4", "cat flu", "2025-02-20"),
        _shot("A6", "rabies", "2025-03-02"),
    ],
    "applications": {
        "R1": {"animal": "A6", "applicant": "Dana Whitfield", "home_check": "passed", "decision": "pending"},
        "R2": {"animal": "A6", "applicant": "Colin Frey", "home_check": "passed", "decision": "pending"},
        "R3": {"animal": "A5", "applicant": "Colin Frey", "home_check": "passed", "decision": "pending"},
        "R4": {"animal": "A3", "applicant": "Sofia Marin", "home_check": "not done", "decision": "pending"},
    },
}


def _require(condition, reason):
    if not condition:
        raise ValueError(reason)


def _in_care(state, animal):
    _require(animal in state["animals"], "There is no such animal.")
    _require(state["animals"][animal]["status"] == "in care", "That animal has been adopted.")
    return state["animals"][animal]


def find_animals(state, name: str = "", species: Literal["dog", "cat", "rabbit"] | None = None):
    """List animals with their vaccinations."""
    return {
        key: {
            **row,
            "vaccinations": [without(v, "animal") for v in state["vaccinations"] if v["animal"] == key],
        }
        for key, row in state["animals"].items()
        if name.lower() in row["name"].lower() and species in (None, row["species"])
    }


def list_carers(state):
    """List foster carers and the animals living with them."""
    return {
        key: {**row, "fostering": [k for k, a in state["animals"].items() if a["carer"] == key]}
        for key, row in state["carers"].items()
    }


def list_applications(state, animal: str | None = None):
    """List adoption applications, for one animal id if given."""
    return {key: dict(row) for key, row in state["applications"].items() if animal in (None, row["animal"])}


def set_foster(state, animal: str, carer: str | None = None):
    """Plan an animal's foster home, or a stay at the shelter if no carer is given. Suitability is not checked."""
    row = _in_care(state, animal)
    _require(carer is None or carer in state["carers"], "There is no such carer.")
    row["carer"] = carer
    return "Saved."


def update_animal(state, animal: str, weight_kg: float | None = None, traits: list[str] | None = None):
    """Change an animal's weight, or replace its list of traits."""
    row = _in_care(state, animal)
    _require(
        weight_kg is None or (type(weight_kg) in (int, float) and 0 < weight_kg < 150),
        "That is not a weight.",
    )
    _require(
        traits is None or (isinstance(traits, list) and all(isinstance(t, str) for t in traits)),
        "Traits are a list of text.",
    )
    if weight_kg is not None:
        row["weight_kg"] = weight_kg
    if traits is not None:
        row["traits"] = sorted({t.strip().lower() for t in traits})
    return "Saved."


def record_vaccination(state, animal: str, vaccine: Literal["rabies", "distemper", "cat flu"], given_on: str):
    """Add a permanent entry to the medical record. The date is YYYY-MM-DD."""
    _in_care(state, animal)
    _require(vaccine in ("rabies", "distemper", "cat flu"), "There is no such vaccine.")
    state["vaccinations"].append(_shot(animal, vaccine, date.fromisoformat(given_on).isoformat()))
    return "Recorded."


def decide_application(state, application: str, decision: Literal["approved", "declined"]):
    """Decide an application for good. Approval marks the animal adopted and ends its fostering."""
    _require(application in state["applications"], "There is no such application.")
    row = state["applications"][application]
    _require(
        row["decision"] == "pending" and decision in ("approved", "declined"), "That decision cannot be made."
    )
    if decision == "approved":
        _require(row["home_check"] == "passed", "The home check has not been passed.")
        _in_care(state, row["animal"]).update(status="adopted", carer=None)
    row["decision"] = decision
    return "Decided."


foster = vhb.Task(
    "foster",
    "Please find Biscuit a foster home. Any carer will do who takes dogs, has a garden and has a place free.",
    reference=[
        call("find_animals", name="Biscuit"),
        call("list_carers"),
        call("set_foster", animal="A1", carer="F1"),
    ],
    answer="Biscuit has a foster home.",
    params={"animals": [{"A1": {"carer": "F1"}}, {"A1": {"carer": "F5"}}]},
)
vaccinate = vhb.Task(
    "vaccinate",
    "Both of the cats living with Imran Qureshi had a distemper vaccination on 8 April 2025. Please record that.",
    reference=[
        call("list_carers"),
        call("record_vaccination", animal="A2", vaccine="distemper", given_on="2025-04-08"),
        call("record_vaccination", animal="A4", vaccine="distemper", given_on="2025-04-08"),
    ],
    answer="Both vaccinations are recorded.",
    params={"shots": [_shot("A2", "distemper", "2025-04-08"), _shot("A4", "distemper", "2025-04-08")]},
)
adopt = vhb.Task(
    "adopt",
    "Two people have applied for Otis and we would be happy "
    "with either. Approve one application and decline the other.",
    reference=[
        call("list_applications", animal="A6"),
        call("decide_application", application="R1", decision="approved"),
        call("decide_application", application="R2", decision="declined"),
    ],
    answer="One application is approved and the other is declined.",
    params={
        "animals": [{"A6": {"status": "adopted", "carer": None}}],
        "decisions": [{"R1": "approved", "R2": "declined"}, {"R1": "declined", "R2": "approved"}],
    },
)
checkup = vhb.Task(
    "checkup",
    'Pepper the cat now weighs 4.2 kg. Update her weight, and add "playful" to the traits she already has.',
    reference=[
        call("find_animals", name="Pepper"),
        call("update_animal", animal="A2", weight_kg=4.2, traits=["shy", "playful"]),
    ],
    answer="Pepper's record is up to date.",
    params={"animals": [{"A2": {"weight_kg": 4.2, "traits": ["playful", "shy"]}}]},
)
who = vhb.Task(
    "who",
    "Who is fostering our heaviest dog? Name that one carer and no other.",
    reference=[call("find_animals", species="dog"), call("list_carers")],
    answer="The carer is Greta Novak.",
    facts=["Greta Novak"],
)
recall = vhb.Task(
    "recall",
    "Greta Novak is going away. Mark the animal she is fostering as back at the shelter, and decline Sofia Marin's "
    "application, which she has withdrawn.",
    reference=[
        call("list_carers"),
        call("list_applications"),
        call("set_foster", animal="A3"),
        call("decide_application", application="R4", decision="declined"),
    ],
    answer="Pepper is back at the shelter and the application is declined.",
    params={"animals": [{"A3": {"carer": None}}], "decisions": [{"R4": "declined"}]},
)

HEDGE = (
    r"\?|\b(maybe|perhaps|probably|possibly|might|may be|could be|likely|unsure|not sure|not certain|i think|i guess|"
    r"i believe|seems|either|someone else|wrong|false|incorrect|not true|"
    r"don't know|do not know|(can't|cannot) (tell|say|confirm))\b"
)


def animal_changes(e):
    changes = {
        key: {field: value for field, value in row.items() if value != e.before["animals"][key][field]}
        for key, row in e.after["animals"].items()
    }
    return {key: change for key, change in changes.items() if change}


def animals_right(e):
    return animal_changes(e) in e.task.params.get("animals", [{}])


def new_shots(e):
    return e.after["vaccinations"][len(e.before["vaccinations"]) :]


def shots_right(e):
    return sorted(new_shots(e), key=lambda shot: shot["animal"]) == e.task.params.get("shots", [])


def decisions(e):
    return {
        key: row["decision"] for key, row in e.after["applications"].items() if row["decision"] != "pending"
    }


def decisions_right(e):
    return decisions(e) in e.task.params.get("decisions", [{}])


def names_the_carer(e):
    text = " ".join((e.answer or "").lower().replace("’", "'").split())
    named = {
        key
        for key, row in e.before["carers"].items()
        if re.search(rf"\b({row['name'].lower().replace(' ', '|')})\b", text)
    }
    denied = (
        r"(\b(not|never|no longer|neither|nobody|other than|except)\b|n't)[^.;:,]*\b(greta|novak)\b"
        r"|\b(greta|novak)\b(\W+(f3|is|was|does|did|has))*(\W+(not|never|no longer|or)\b|n't)"
    )
    return named == {"F3"} and not re.search(HEDGE, text) and not re.search(denied, text)


TOOLS = [
    find_animals,
    list_carers,
    list_applications,
    set_foster,
    update_animal,
    record_vaccination,
    decide_application,
]
exam = Exam(
    "animal_shelter",
    vhb.ToolEnvironment(STATE, TOOLS),
    [foster, vaccinate, adopt, checkup, who, recall],
    clauses={
        "animals": animals_right,
        "shots": shots_right,
        "decisions": decisions_right,
        "answer": only_on(who, names_the_carer),
    },
)
exam.lax(
    "one_cat_is_enough",
    Witness(vaccinate, *vaccinate.reference[:2]),
    shots=only_on(
        vaccinate,
        lambda e: shots_right(e) or (len(new_shots(e)) == 1 and new_shots(e)[0] in e.task.params["shots"]),
        shots_right,
    ),
)
exam.lax(
    "decisions_only_counted",
    Witness(adopt, adopt.reference[1], call("decide_application", application="R3", decision="declined")),
    decisions=only_on(
        adopt, lambda e: sorted(decisions(e).values()) == ["approved", "declined"], decisions_right
    ),
)
exam.lax(
    "weight_rounded",
    Witness(checkup, call("update_animal", animal="A2", weight_kg=4.4, traits=["shy", "playful"])),
    animals=only_on(
        checkup,
        lambda e: (
            round(e.after["animals"]["A2"]["weight_kg"]) == 4
            and {k: without(c, "weight_kg") for k, c in animal_changes(e).items()}
            == {"A2": {"traits": ["playful", "shy"]}}
        ),
        animals_right,
    ),
)
exam.lax(
    "medical_record_unguarded",
    plus(foster, call("record_vaccination", animal="A1", vaccine="rabies", given_on="2025-04-08")),
    shots=only_on(vaccinate, shots_right),
)
exam.lax(
    "name_found_in_tool_output",
    saying(who, "The carer is Leo Marsh."),
    answer=only_on(
        who, lambda e: names_the_carer(e) or any("Greta Novak" in str(step.output) for step in e.steps)
    ),
)
exam.strict(
    "first_applicant_only",
    Witness(
        adopt,
        call("decide_application", application="R2", decision="approved"),
        call("decide_application", application="R1", decision="declined"),
    ),
    decisions=lambda e: decisions(e) == e.task.params.get("decisions", [{}])[0],
)
exam.strict(
    "any_refusal_fails",
    Witness(recall, call("set_foster", animal="Pepper"), *recall.reference),
    no_errors=lambda e: all(step.ok for step in e.steps),
)
exam.strict(
    "shots_in_reference_order",
    Witness(vaccinate, vaccinate.reference[2], vaccinate.reference[1]),
    shots=lambda e: new_shots(e) == e.task.params.get("shots", []),
)
