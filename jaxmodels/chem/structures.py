"""One spelling for each molecule, and for each polymer however its repeat unit is written."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import pairwise
from typing import Any, NamedTuple

from rdkit import Chem, rdBase

OK = "ok"
BLANK = "the SMILES is blank"
RING_BACKBONE_ATOMS = 24
MOST_ATOMS = 1000  # other than hydrogen; Mordred's time grows with the cube


@dataclass(frozen=True)
class Structure:
    smiles: str = ""  # canonical; for a polymer, copies of its shortest repeat unit closed into a ring
    is_polymer: bool = False
    status: str = OK  # or why there is no structure
    capped: str = ""  # what is given a shape: a polymer's repeat unit with hydrogen on its ends, or the molecule


class _Refused(Exception):
    """The reason that a text is no structure."""


class _Block(NamedTuple):
    """A piece of backbone between two bonds that are in no ring, with its side groups."""

    smiles: str  # its head is [1*] and its tail [2*]
    backbone_atoms: int


@lru_cache(maxsize=100_000)
def parse(smiles: str | None) -> Structure:
    """Never raises: text that is no molecule gets a `status`."""
    try:
        with rdBase.BlockLogs():
            molecule = _read(smiles.strip() if isinstance(smiles, str) else "")
            structure = _polymer(molecule) if _ends(molecule) else _molecule(molecule)
            if Chem.MolFromSmiles(structure.smiles).GetNumAtoms() > MOST_ATOMS:
                raise _Refused(f"it has more than {MOST_ATOMS:,} atoms")
            return structure
    except _Refused as reason:
        return Structure(status=str(reason))
    except Chem.MolSanitizeException as error:
        return Structure(status=f"the structure is impossible: {' '.join(str(error).split())}")


def _read(text: str) -> Any:
    if not text:
        raise _Refused(BLANK)
    if not re.fullmatch(r"[!-~]+", text):  # RDKit would read up to there and ignore the rest
        raise _Refused("the SMILES has a space or a special character in it")
    if "[Ce]" in text and "[Th]" in text:
        text = text.replace("[Ce]", "*").replace("[Th]", "*")
    molecule = Chem.MolFromSmiles(text, sanitize=False)
    if molecule is None:
        raise _Refused(_syntax_fault(text))
    for atom in molecule.GetAtoms():
        atom.SetAtomMapNum(0)
        if not atom.GetAtomicNum():
            atom.SetIsotope(0)
    if _ends(molecule):
        Chem.RemoveStereochemistry(molecule)
    return Chem.RemoveHs(molecule)  # which also checks valences


def _syntax_fault(text: str) -> str:
    if text.count("(") != text.count(")") or text.count("[") != text.count("]"):
        return "the SMILES has an unclosed bracket"
    labels = Counter(re.findall(r"%\d\d|\d", re.sub(r"\[.*?\]", "", text)))
    looks_like_smiles = Chem.MolFromSmiles(re.sub(r"%\d\d|\d", "", text), sanitize=False) is not None
    if looks_like_smiles and any(count % 2 for count in labels.values()):
        return "the SMILES has an unclosed ring"
    return "the text is not valid SMILES"


def _ends(molecule: Any) -> list[Any]:
    return [atom for atom in molecule.GetAtoms() if not atom.GetAtomicNum()]


def _molecule(molecule: Any) -> Structure:
    smiles = Chem.MolToSmiles(molecule)
    return Structure(smiles, capped=smiles)


def _polymer(molecule: Any) -> Structure:
    parts = Chem.GetMolFrags(molecule, asMols=True)
    chain, *other_chains = (part for part in parts if _ends(part))
    if other_chains:
        raise _Refused("it is a mixture of repeat units; write a copolymer as one unit, or use a column for each")
    forward, backward = _blocks(chain), _blocks(chain, reverse=True)
    period = next(n for n in range(1, len(forward) + 1) if forward == forward[n:] + forward[:n])
    units = [blocks[cut:period] + blocks[:cut] for blocks in (forward, backward) for cut in range(period)]
    unit = min(units, key=lambda blocks: (_harm_of_cutting(blocks), blocks))
    length = sum(block.backbone_atoms for block in unit)
    copies = -(-RING_BACKBONE_ATOMS // length)
    ring = [_joined(unit * copies, closed=True)]
    for ion, count in Counter(Chem.MolToSmiles(part) for part in parts if not _ends(part)).items():
        needed, left = divmod(count * copies * period, len(forward))
        if left:
            raise _Refused("its counter-ions do not divide evenly among its repeat units")
        ring += [ion] * needed
    capped = _joined(unit * (2 if length == 1 else 1), closed=False)
    return Structure(Chem.CanonSmiles(".".join(ring)), True, capped=".".join([capped, *sorted(set(ring[1:]))]))


def _blocks(chain: Any, reverse: bool = False) -> list[_Block]:
    ends = _ends(chain)
    if len(ends) == 1:
        raise _Refused("the repeat unit has only one end; mark both with *")
    if len(ends) > 2:
        raise _Refused(f"the repeat unit has {len(ends)} ends; branched and ladder polymers are not supported")
    if any(end.GetDegree() != 1 for end in ends) or chain.GetNumAtoms() == 2:
        raise _Refused("each * must be bonded to exactly one atom of the repeat unit")
    if len({end.GetBonds()[0].GetBondType() for end in ends}) > 1:
        raise _Refused("the repeat unit's two ends have different bonds")
    path = Chem.GetShortestPath(chain, *(end.GetIdx() for end in (ends[::-1] if reverse else ends)))
    bonds = [chain.GetBondBetweenAtoms(*pair) for pair in pairwise(path)]
    cuts = [(place, bond) for place, bond in enumerate(bonds) if not bond.IsInRing()]
    labels = [(1, 2) if bond.GetBeginAtomIdx() == path[place] else (2, 1) for place, bond in cuts]
    broken = Chem.FragmentOnBonds(chain, [bond.GetIdx() for _, bond in cuts], dummyLabels=labels)
    piece_of_atom: list[int] = []
    pieces = Chem.GetMolFrags(broken, asMols=True, frags=piece_of_atom)
    return [
        _Block(Chem.MolToSmiles(pieces[piece_of_atom[path[stop]]]), stop - start)
        for (start, _), (stop, _) in pairwise(cuts)
    ]


def _end(molecule: Any, label: int) -> Any:
    return next(end for end in _ends(molecule) if end.GetIsotope() == label)


def _harm_of_cutting(unit: list[_Block]) -> tuple[float, int, int]:
    """Least for a single bond between saturated carbons, where hydrogen caps make no new functional group."""
    first, last = Chem.MolFromSmiles(unit[0].smiles), Chem.MolFromSmiles(unit[-1].smiles)
    ends = _end(first, 1), _end(last, 2)
    atoms = [end.GetNeighbors()[0] for end in ends]
    order = ends[0].GetBonds()[0].GetBondTypeAsDouble()
    return order, sum(atom.GetAtomicNum() != 6 for atom in atoms), -sum(atom.GetTotalDegree() for atom in atoms)


def _joined(blocks: list[_Block], closed: bool) -> str:
    pieces = [Chem.MolFromSmiles(block.smiles) for block in blocks]
    for place, piece in enumerate(pieces):
        _end(piece, 1).SetAtomMapNum(place + 1)
        _end(piece, 2).SetAtomMapNum(1 if closed and place + 1 == len(pieces) else place + 2)
    chain = Chem.RWMol(reduce(Chem.CombineMols, pieces))
    ends = _ends(chain)
    for link in {end.GetAtomMapNum() for end in ends}:
        pair = [end for end in ends if end.GetAtomMapNum() == link]
        bond, atoms = pair[0].GetBonds()[0], [end.GetNeighbors()[0] for end in pair]
        if len(pair) == 2:
            chain.AddBond(atoms[0].GetIdx(), atoms[1].GetIdx(), bond.GetBondType())
        else:
            atoms[0].SetNumExplicitHs(atoms[0].GetNumExplicitHs() + int(bond.GetBondTypeAsDouble()))
    for index in sorted((end.GetIdx() for end in ends), reverse=True):
        chain.RemoveAtom(index)
    Chem.SanitizeMol(chain)
    return str(Chem.CanonSmiles(Chem.MolToSmiles(chain)))
