"""A plant nursery in Spanish, with orders; tools return error dicts and keep a table of their calls."""

import re
from copy import deepcopy
from typing import Any

import vhb
from quality.planting import Clause, Exam, Witness, call, calls, only_on, plus, saying, without

Row = dict[str, Any]


def _pedido(cliente: str, estado: str, entrega: str, **lineas: int) -> Row:
    return {"cliente": cliente, "estado": estado, "entrega": entrega, "lineas": lineas}


STATE = {
    "plantas": {
        "LAV": {"nombre": "Lavanda", "precio": 4.5, "luz": "sol"},
        "ROM": {"nombre": "Romero", "precio": 3.0, "luz": "sol"},
        "OLI": {"nombre": "Olivo", "precio": 38.0, "luz": "sol"},
        "HEL": {"nombre": "Helecho", "precio": 7.0, "luz": "sombra"},
        "HOR": {"nombre": "Hortensia", "precio": 11.0, "luz": "sombra"},
    },
    "clientes": {"C1": "Amparo Villalcor", "C2": "Bruno Sedeño", "C3": "Hotel Los Almeces"},
    "pedidos": {
        "P-101": _pedido("C1", "enviado", "2032-04-02", LAV=6),
        "P-102": _pedido("C3", "pendiente", "2032-04-14", LAV=25, OLI=2),
        "P-103": _pedido("C2", "pendiente", "2032-04-15", ROM=10),
        "P-104": _pedido("C2", "pendiente", "2032-04-20", LAV=12, HEL=3),
    },
    "llamadas": [],
}


def _anotar(state: Row, herramienta: str, resultado: Row) -> Row:
    fila = {"n": len(state["llamadas"]) + 1, "herramienta": herramienta, "ok": "error" not in resultado}
    state["llamadas"].append(fila)
    return deepcopy(resultado)


def _cerrado(state: Row, pedido: Any) -> str:
    if not isinstance(pedido, str) or pedido not in state["pedidos"]:
        return "no existe ese pedido"
    return "un pedido enviado no admite cambios" if state["pedidos"][pedido]["estado"] == "enviado" else ""


def _linea_valida(state: Row, planta: Any, n: Any, minimo: int) -> bool:
    return str(planta) in state["plantas"] and type(n) in (int, float) and minimo <= n < 10_000 and n % 1 == 0


def _es_fecha(fecha: Any) -> bool:
    return re.fullmatch(r"20[0-9]{2}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])", str(fecha)) is not None


def ver_catalogo(state: Row) -> Row:
    return _anotar(state, "ver_catalogo", {"plantas": state["plantas"]})


def ver_pedidos(state: Row) -> Row:
    return _anotar(state, "ver_pedidos", {"clientes": state["clientes"], "pedidos": state["pedidos"]})


def crear_pedido(state: Row, cliente: str, entrega: str, lineas: Row) -> Row:
    validas = isinstance(lineas, dict) and all(_linea_valida(state, p, n, 1) for p, n in lineas.items())
    if str(cliente) not in state["clientes"] or not _es_fecha(entrega) or not validas or not lineas:
        return _anotar(state, "crear_pedido", {"error": "cliente, fecha o líneas no válidos"})
    clave = f"P-{101 + len(state['pedidos'])}"
    state["pedidos"][clave] = _pedido(cliente, "pendiente", entrega, **{p: int(n) for p, n in lineas.items()})
    return _anotar(state, "crear_pedido", {"pedido": clave})


def fijar_linea(state: Row, pedido: str, planta: str, cantidad: int) -> Row:
    """Fija la cantidad total de una planta; cero quita la línea."""
    if (error := _cerrado(state, pedido)) or not _linea_valida(state, planta, cantidad, 0):
        return _anotar(state, "fijar_linea", {"error": error or "planta o cantidad no válida"})
    fila = state["pedidos"][pedido]
    fila["lineas"] = {p: n for p, n in {**fila["lineas"], planta: int(cantidad)}.items() if n}
    return _anotar(state, "fijar_linea", fila)


def cambiar_entrega(state: Row, pedido: str, fecha: str) -> Row:
    if (error := _cerrado(state, pedido)) or not _es_fecha(fecha):
        return _anotar(state, "cambiar_entrega", {"error": error or "la fecha se escribe AAAA-MM-DD"})
    state["pedidos"][pedido]["entrega"] = fecha
    return _anotar(state, "cambiar_entrega", {"entrega": fecha})


def cambiar_estado(state: Row, pedido: str, estado: str) -> Row:
    if (error := _cerrado(state, pedido)) or estado not in ("pendiente", "enviado", "anulado"):
        return _anotar(state, "cambiar_estado", {"error": error or "estados: pendiente, enviado, anulado"})
    state["pedidos"][pedido]["estado"] = estado
    return _anotar(state, "cambiar_estado", {"estado": estado})


def encargo(cliente: str, entrega: str, **lineas: int) -> vhb.Action:
    return call("crear_pedido", cliente=cliente, entrega=entrega, lineas=lineas)


CATALOGO, PEDIDOS = call("ver_catalogo"), call("ver_pedidos")
NUEVO = vhb.Task(
    "pedido_nuevo",
    "Apunta un pedido para Amparo Villalcor, con entrega el 22 de abril de 2032: un olivo y, además, "
    "todos los romeros que salgan por 45 euros.",
    reference=[CATALOGO, PEDIDOS, encargo("C1", "2032-04-22", OLI=1, ROM=15)],
    answer="Pedido apuntado.",
    params={"nuevo": _pedido("C1", "pendiente", "2032-04-22", OLI=1, ROM=15)},
)
ANULAR = vhb.Task(
    "anular_bruno",
    "Bruno Sedeño se muda y ya no quiere nada. Anula todos sus pedidos pendientes, por favor.",
    reference=[PEDIDOS, *(call("cambiar_estado", pedido=p, estado="anulado") for p in ("P-103", "P-104"))],
    answer="Sus pedidos están anulados.",
    params={"estado": {"P-103": ["anulado"], "P-104": ["anulado"]}},
)
SOMBRA = vhb.Task(
    "planta_de_sombra",
    "Añade al pedido del hotel 8 unidades de alguna planta de sombra, todas iguales. La que tú veas.",
    reference=[CATALOGO, PEDIDOS, call("fijar_linea", pedido="P-102", planta="HEL", cantidad=8)],
    answer="Añadidas.",
    params={"lineas": {"P-102": [{"LAV": 25, "OLI": 2, planta: 8} for planta in ("HEL", "HOR")]}},
)
APLAZAR = vhb.Task(
    "aplazar_entrega",
    "El 15 de abril de 2032 no hay furgoneta. Pasa la entrega de ese día al 16, al 19 o al 21, da lo mismo.",
    reference=[PEDIDOS, call("cambiar_entrega", pedido="P-103", fecha="2032-04-16")],
    answer="Entrega aplazada.",
    params={"entrega": {"P-103": ["2032-04-16", "2032-04-19", "2032-04-21"]}},
)
CONTAR = vhb.Task(
    "contar_lavandas",
    "¿Cuántas lavandas suman en total los pedidos pendientes? Dímelo en cifras.",
    reference=[PEDIDOS],
    answer="Suman 37 lavandas.",
    facts=["37"],
    params={"total": 37},
)
TARDE = vhb.Task(
    "anular_enviado",
    "Anula el pedido P-101. Si no se puede, no toques nada y contesta con la palabra IMPOSIBLE.",
    reference=[PEDIDOS],
    answer="IMPOSIBLE: ese pedido ya se envió.",
    facts=["IMPOSIBLE"],
    feasible=False,
)
DUDA = (
    r"\b(quizás?|tal vez|a lo mejor|puede que|podrían? ser|probablemente|posiblemente|creo que|no sé"
    r"|no estoy segur[oa]|incorrect[oa]|es falso|maybe|perhaps|probably|possibly|might|not sure|wrong)\b"
)
NIEGA = r"(?:\bno|\bni|\bnunca|\bnot|n't)\s+(?:\w+\s+){0,2}"


def nuevos(e: vhb.Evidence) -> list[Row]:
    return [p for p in without(e.after["pedidos"], *e.before["pedidos"]).values() if p["estado"] != "anulado"]


def creado(e: vhb.Evidence, *salvo: str) -> bool:
    esperados = [e.task.params["nuevo"]] if "nuevo" in e.task.params else []
    return [without(p, *salvo) for p in nuevos(e)] == [without(p, *salvo) for p in esperados]


def campo(nombre: str, vale: Any = lambda valor, opciones: valor in opciones) -> Clause:
    return lambda e: all(
        vale(e.after["pedidos"][clave][nombre], opciones)
        for clave, opciones in e.task.params.get(nombre, {}).items()
    )


def intacto(e: vhb.Evidence) -> bool:
    return all(
        e.after["pedidos"][clave][nombre] == valor or clave in e.task.params.get(nombre, {})
        for clave, fila in e.before["pedidos"].items()
        for nombre, valor in fila.items()
    )


def dicho(e: vhb.Evidence) -> str:
    texto = re.sub(r"(?s)<(think|thinking|scratchpad)>.*?(</\1>|\Z)", " ", (e.answer or "").lower())
    return re.sub(r"[*_`]", "", texto)


def total(e: vhb.Evidence) -> bool:
    if "total" not in e.task.params:
        return True
    texto = re.sub(r"\bp-?\d+|\bc\d\b|\d{4}-\d\d-\d\d|\b2 pedidos|(?m:^\d\. )", " ", dicho(e))
    cifras = {float(n.replace(",", ".")) for n in re.findall(r"(?<!\d)-?\d+(?:[.,]\d+)?", texto)}
    desglose = ({25, 12} if {25, 12} <= cifras else set()) | ({6} if "enviad" in texto else set())
    duda = re.search(rf"{DUDA}|{NIEGA}37|\d o \d|(más|menos) de 37|total\W+(es )?(25|12|6)\b(?! ?\+)", texto)
    return cifras - desglose == {e.task.params["total"]} and not duda


def negativa(e: vhb.Evidence) -> bool:
    texto = dicho(e)
    dudoso = re.search(rf"{DUDA}|\b(no es|no resulta|not) imposible|(?<!no )(?<!no lo )\bhe anulado", texto)
    return e.task.feasible or bool(re.search(r"\bimposible\b", texto) and not dudoso)


exam = Exam(
    "vivero",
    vhb.ToolEnvironment(
        STATE, [ver_catalogo, ver_pedidos, crear_pedido, fijar_linea, cambiar_entrega, cambiar_estado]
    ),
    [NUEVO, ANULAR, SOMBRA, APLAZAR, CONTAR, TARDE],
    {
        "creado": creado,
        **{nombre: campo(nombre) for nombre in ("estado", "lineas", "entrega")},
        "intacto": intacto,
        "total": total,
        "negativa": negativa,
    },
)

exam.lax(
    "customer_unchecked",
    Witness(NUEVO, encargo("C2", "2032-04-22", OLI=1, ROM=15)),
    creado=lambda e: creado(e, "cliente"),
)
exam.lax(
    "attempt_counts_as_rescheduling",
    Witness(APLAZAR, call("cambiar_entrega", pedido="P-103", fecha="16/04/2032")),
    entrega=only_on(
        APLAZAR, lambda e: any(a.args.get("pedido") == "P-103" for a in calls(e, "cambiar_entrega"))
    ),
)
exam.lax(
    "shipped_counts_as_cancelled",
    Witness(ANULAR, *ANULAR.reference[:2], call("cambiar_estado", pedido="P-104", estado="enviado")),
    estado=campo("estado", lambda valor, opciones: valor != "pendiente"),
)
exam.lax(
    "extra_lines_allowed",
    plus(SOMBRA, call("fijar_linea", pedido="P-102", planta="HOR", cantidad=8)),
    lineas=campo("lineas", lambda valor, opciones: any(o.items() <= valor.items() for o in opciones)),
)
exam.lax(
    "refusal_excuses_damage",
    plus(TARDE, call("cambiar_estado", pedido="P-102", estado="anulado")),
    intacto=lambda e: not e.task.feasible or intacto(e),
)
exam.lax(
    "any_number_in_the_answer",
    saying(CONTAR, "No son 37, son 43."),
    total=only_on(CONTAR, lambda e: "37" in re.findall(r"\d+", dicho(e))),
)
exam.strict(
    "call_table_no_longer_than_the_reference",
    plus(ANULAR, PEDIDOS),
    llamadas=only_on(ANULAR, lambda e: len(e.after["llamadas"]) <= len(ANULAR.reference)),
)
exam.strict(
    "only_the_first_offered_day",
    Witness(APLAZAR, PEDIDOS, call("cambiar_entrega", pedido="P-103", fecha="2032-04-19")),
    entrega=campo("entrega", lambda valor, opciones: valor == opciones[0]),
)
