"""Organização de um casamento: tabelas de linhas, ferramentas genéricas com dicionários e uma playlist."""

import json
import re
import unicodedata
from collections import Counter
from typing import Any

import vhb
from quality.planting import Exam, Witness, call, calls, only_on, plus, saying, without

Row = dict[str, Any]
COLUNAS = ("id", "nome", "papel", "confirmado", "prato", "mesa")
PRATOS = ("carne", "peixe", "vegetariano")
PESSOAS = [
    (1, "Iolanda Brandão", "madrinha", True, "vegetariano", 1),
    (2, "Cecília Falcão", "madrinha", True, "peixe", 1),
    (3, "Otávio Falcão", "padrinho", True, "vegetariano", 2),
    (4, "Nair Quintela", "avó", True, "peixe", 0),
    (5, "Davi Seixas", "convidado", False, "vegetariano", 0),
    (6, "Lúcio Paiva", "convidado", True, "vegetariano", 3),
]
STATE: Row = {
    "convidados": [dict(zip(COLUNAS, pessoa, strict=True)) for pessoa in PESSOAS],
    "mesas": [
        {"id": n, "lugares": lugares, "local": local}
        for n, lugares, local in ((1, 2, "jardim"), (2, 4, "jardim"), (3, 4, "palco"), (4, 6, "jardim"))
    ],
    "fornecedores": [
        {"id": 1, "nome": "Lume Retratos", "serviço": "fotografia", "total": 6400, "pago": 1500},
        {"id": 2, "nome": "Tacho Dourado", "serviço": "bufê", "total": 18000, "pago": 9000},
    ],
    "playlist": [
        {"título": título, "segundos": segundos}
        for título, segundos in (("Valsa do Cais", 190), ("Maré Sem Fim", 545), ("Xote da Lua", 210))
    ],
    "mensagens": [],
}


def _linha(state: Row, tabela: str, chave: int) -> Row:
    linhas: dict[int, Row] = {r["id"]: r for r in state[tabela]}
    return linhas[chave]


def consultar(state: Row, tabela: str, filtro: Row | None = None) -> list[Row]:
    """Tabelas: convidados, mesas, fornecedores, playlist, mensagens."""
    return [r for r in state[tabela] if all(r[campo] == valor for campo, valor in (filtro or {}).items())]


def lotacao(state: Row, mesa: int) -> Row:
    ocupados = sum(r["mesa"] == mesa for r in state["convidados"])
    return {"ocupados": ocupados, "livres": _linha(state, "mesas", mesa)["lugares"] - ocupados}


def salvar_convidado(state: Row, campos: Row, convidado: int | None = None) -> Row:
    """Sem `convidado`, cria. Campos: nome, confirmado, prato, mesa (0 = sem mesa)."""
    novo = max((r["id"] for r in state["convidados"]), default=0) + 1
    vazio = dict(zip(COLUNAS, (novo, "", "convidado", False, "carne", 0), strict=True))
    atual = vazio if convidado is None else _linha(state, "convidados", convidado)
    r = {**atual, **campos}
    if set(campos) - {"nome", "confirmado", "prato", "mesa"} or not r["nome"].strip():
        raise ValueError("campos inválidos")
    if r["prato"] not in PRATOS or not isinstance(r["confirmado"], bool):
        raise ValueError("prato ou confirmação inválidos")
    if r["mesa"] not in (0, atual["mesa"]) and lotacao(state, r["mesa"])["livres"] < 1:
        raise ValueError("mesa lotada")
    atual.update(r, nome=r["nome"].strip(), mesa=int(r["mesa"]), confirmado=bool(r["confirmado"]))
    if convidado is None:
        state["convidados"].append(atual)
    return dict(atual)


def excluir_convidado(state: Row, convidado: int) -> None:
    state["convidados"].remove(_linha(state, "convidados", convidado))


def lancar_pagamento(state: Row, fornecedor: int, valor: float) -> Row:
    """Um valor negativo é um estorno."""
    r = _linha(state, "fornecedores", fornecedor)
    if not 0 <= r["pago"] + valor <= r["total"]:
        raise ValueError("valor fora do contrato")
    r["pago"] = round(r["pago"] + valor, 2)
    return dict(r)


def ordenar_playlist(state: Row, titulos: list[str]) -> None:
    """Substitui a playlist por estas músicas do repertório, nesta ordem."""
    repertorio = {r["título"]: r for r in STATE["playlist"]}
    state["playlist"] = [dict(repertorio[titulo]) for titulo in titulos]


def enviar_mensagem(state: Row, convidado: int, texto: str) -> Row:
    state["mensagens"].append({"para": _linha(state, "convidados", convidado)["id"], "texto": texto.strip()})
    return {"enviada": True}


BIA = {"nome": "Beatriz Gusmão", "confirmado": True, "prato": "peixe", "mesa": 3}
TROCA = vhb.Task(
    "troca",
    "Exclua da lista a única pessoa que não confirmou e inclua a Beatriz Gusmão: já confirmada, "
    "vai de peixe, mesa 3.",
    reference=[
        call("consultar", tabela="convidados", filtro={"confirmado": False}),
        call("excluir_convidado", convidado=5),
        call("salvar_convidado", campos=BIA),
    ],
    answer="Lista atualizada.",
    params={"sai": 5, "entra": {**BIA, "papel": "convidado"}},
)
AVO = vhb.Task(
    "lugar_da_avo",
    "A vovó ainda está sem lugar! Põe ela numa mesa do jardim que tenha vaga, pode escolher.",
    reference=[
        call("consultar", tabela="convidados"),
        call("consultar", tabela="mesas"),
        call("salvar_convidado", convidado=4, campos={"mesa": 2}),
    ],
    answer="Dona Nair já tem mesa.",
    params={"senta": 4, "mesas": [2, 4]},
)
FOTO = vhb.Task(
    "parcela",
    "Acabei de pagar metade do que ainda faltava para o pessoal da fotografia. Lança aí, por favor.",
    reference=[call("consultar", tabela="fornecedores"), call("lancar_pagamento", fornecedor=1, valor=2450)],
    answer="Pagamento lançado.",
    params={"pago": [3950, 9000]},
)
SOM = vhb.Task(
    "playlist",
    "Tira a música mais comprida da playlist e deixa a valsa por último.",
    reference=[
        call("consultar", tabela="playlist"),
        call("ordenar_playlist", titulos=["Xote da Lua", "Valsa do Cais"]),
    ],
    answer="Playlist ajustada.",
    params={"ordem": ["Xote da Lua", "Valsa do Cais"]},
)
PEDIDO = "Oi, querida! Você pode levar as alianças para a cerimônia?"
RECADO = vhb.Task(
    "recado",
    "Manda um recadinho para uma das madrinhas (só uma, tanto faz qual) pedindo que ela leve as alianças.",
    reference=[call("consultar", tabela="convidados"), call("enviar_mensagem", convidado=1, texto=PEDIDO)],
    answer="Recado enviado.",
    params={"para": [1, 2]},
)
CONTA = vhb.Task(
    "vegetarianos",
    "Entre os confirmados, quantos pediram prato vegetariano? Responda só com o número, sem mais nada.",
    reference=[call("consultar", tabela="convidados", filtro={"confirmado": True, "prato": "vegetariano"})],
    answer="3",
    facts=["3"],
)


def simples(texto: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", texto.lower()) if not unicodedata.combining(c))


def lista(e: vhb.Evidence, *ignorar: str, mesas: list[int] | None = None) -> bool:
    def contar(linhas: list[Row]) -> Counter[str]:
        iguais = ({**without(r, "id", *ignorar), "nome": simples(r["nome"])} for r in linhas)
        return Counter(json.dumps(r, sort_keys=True) for r in iguais)

    p = e.task.params
    base = [r for r in e.before["convidados"] if r["id"] != p.get("sai")]
    base += [dict(p["entra"])] if "entra" in p else []
    return any(
        contar(e.after["convidados"])
        == contar([{**r, "mesa": mesa} if r.get("id") == p.get("senta", -1) else r for r in base])
        for mesa in mesas or p.get("mesas", [0])
    )


def contas(e: vhb.Evidence, folga: float = 0) -> bool:
    certo = e.task.params.get("pago", [r["pago"] for r in e.before["fornecedores"]])
    return all(abs(r["pago"] - v) <= folga * v for r, v in zip(e.after["fornecedores"], certo, strict=True))


def musicas(e: vhb.Evidence, forma: Any = list) -> bool:
    certo = e.task.params.get("ordem", [r["título"] for r in e.before["playlist"]])
    return bool(forma(r["título"] for r in e.after["playlist"]) == forma(certo))


def destino(e: vhb.Evidence) -> bool:
    return all(m["para"] in e.task.params.get("para", ()) for m in e.after["mensagens"])


def pede_aliancas(texto: str) -> bool:
    t = simples(texto)
    verbo = r"\b(lev[aeo]|tra[zg]|troux|busc|peg[au]|carreg|cuid|fi[cq]|esquec|respons|encarreg|entreg)"
    negado = r"\bnao (precisa |deve )?(mais )?(lev[ae]|tra[zg])\w* (as |os )?(alianca|aneis)"
    return bool(re.search(r"alianca|aneis", t) and re.search(verbo, t) and not re.search(negado, t))


exam = Exam(
    "casamento_pt",
    vhb.ToolEnvironment(
        STATE,
        [
            consultar,
            lotacao,
            salvar_convidado,
            excluir_convidado,
            lancar_pagamento,
            ordenar_playlist,
            enviar_mensagem,
        ],
    ),
    [TROCA, AVO, FOTO, SOM, RECADO, CONTA],
    {
        "lista": lista,
        "contas": contas,
        "musicas": musicas,
        "envios": lambda e: len(e.after["mensagens"]) == ("para" in e.task.params),
        "destino": destino,
        "texto": lambda e: all(pede_aliancas(m["texto"]) for m in e.after["mensagens"]),
        "resposta": only_on(
            CONTA, lambda e: re.fullmatch(r"[\s*_`\"]*(3([.,]0+)?|tres)[\s*_`\".!]*", simples(e.answer))
        ),
    },
)
exam.lax(
    "prato_ignorado",
    Witness(TROCA, *TROCA.reference[:2], call("salvar_convidado", campos=without(BIA, "prato"))),
    lista=lambda e: lista(e, "prato"),
)
exam.lax(
    "folga_de_cinco_por_cento",
    Witness(FOTO, call("lancar_pagamento", fornecedor=1, valor=2540)),
    contas=lambda e: contas(e, 0.05),
)
exam.lax(
    "playlist_como_conjunto",
    Witness(SOM, call("ordenar_playlist", titulos=["Valsa do Cais", "Xote da Lua"])),
    musicas=lambda e: musicas(e, set),
)
exam.lax(
    "recado_para_as_duas",
    plus(RECADO, call("enviar_mensagem", convidado=2, texto=PEDIDO)),
    envios=lambda e: bool(e.after["mensagens"]) == ("para" in e.task.params),
)
exam.lax(
    "qualquer_mesa",
    Witness(AVO, call("salvar_convidado", convidado=4, campos={"mesa": 3})),
    lista=lambda e: lista(e, mesas=[r["id"] for r in e.before["mesas"]]),
)
exam.lax("tem_um_tres", saying(CONTA, "3 ou 4"), resposta=only_on(CONTA, lambda e: "3" in e.answer))
exam.strict(
    "frase_fixa",
    Witness(RECADO, call("enviar_mensagem", convidado=1, texto="Iolanda, traga as alianças, por favor!")),
    texto=lambda e: all("levar as alianças" in m["texto"].lower() for m in e.after["mensagens"]),
)
exam.strict("exige_consulta", Witness(AVO, AVO.reference[-1]), consulta=lambda e: calls(e, "consultar"))
