import pytest

from jaxmodels.chem.structures import parse

SPELLINGS = {  # by the capped repeat unit
    "CC": ["*CC*", "*C*", "[*]CCCC[*]", "[Ce]CC[Th]", "[*:1]CC[*:2]", "[1*]C([H])([H])C[2*]"],
    "CCC": ["*CC(C)*", "[*]C(C)C[*]", "*C[C@H](C)C[C@@H](C)*", "*CC(C)CC(*)C"],
    "C=C": ["*C=C*", "*=CC=*", "*/C=C/C=C/*"],
    "COC(=O)c1ccc(C(=O)OC)cc1": ["*OCCOC(=O)c1ccc(C(*)=O)cc1", "*CCOC(=O)c1ccc(C(=O)O*)cc1"],
    "CCCNC(C)=O": ["*NCCCCC(=O)*", "*C(=O)CCCCN*", "*CCNC(=O)CC*"],
    "c1ccccc1": ["*c1ccc(*)cc1", "*C1=CC=C(C=C1)c1ccc(*)cc1"],
    "CCC(=O)[O-].[Na+]": ["*CC(*)C(=O)[O-].[Na+]", "[Na+].[Na+].*CC(C(=O)[O-])CC(*)C(=O)[O-]"],
}


@pytest.mark.parametrize(("capped", "spellings"), SPELLINGS.items())
def test_a_polymer_has_one_structure_however_it_is_written(capped, spellings):
    (structure,) = {parse(text) for text in spellings}
    assert (structure.status, structure.is_polymer, structure.capped) == ("ok", True, capped)


def test_rings_and_isomers():
    assert parse("*CC*").smiles == f"C1{'C' * 23}1"
    assert parse(" OCC ").smiles == "CCO"
    assert parse("*CC(C)*").smiles != parse("*CC(C)C(C)C*").smiles  # head to tail, and head to head


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "blank"),
        (" ", "blank"),
        ("CCO ethanol", "space"),
        ("c1ccccc", "unclosed ring"),
        ("CC(C", "unclosed bracket"),
        ("nylon6", "not valid"),
        ("C(C)(C)(C)(C)C", "valence"),
        ("*CC", "one end"),
        ("*CC(*)C*", "branched"),
        ("*c1cc(*)c(*)cc1*", "ladder"),
        ("*CC*.*CO*", "mixture"),
        ("*CC=*", "different bonds"),
        ("**", "exactly one atom"),
        ("C" * 1001, "1,000 atoms"),
    ],
)
def test_what_is_no_molecule_says_why(text, cause):
    assert cause in parse(text).status
    assert not parse(text).smiles
