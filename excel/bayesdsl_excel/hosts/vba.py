"""The VBA of the Excel add-in.

It replaces xlwings' own VBA, which lets any workbook choose the interpreter and offers RunPython as a public function.
"""

import re
from collections.abc import Iterable

from bayesdsl import BayesError
from bayesdsl.sheets import tr
from bayesdsl_excel.declaration import MISTAKE, OUT_OF_RANGE, WHY, CellFunction, Parameter
from bayesdsl_excel.functions import FUNCTIONS
from bayesdsl_excel.hosts import SIGNATURE
from bayesdsl_excel.hosts.interpreter import UDF_MODULE, Interpreter, library_name
from bayesdsl_excel.hosts.names import objections

FUNCTIONS_MODULE = "BayesdslFunctions"
_ERROR_CODES = {MISTAKE: 2015, OUT_OF_RANGE: 2036}  # xlErrValue and xlErrNum


def literal(text: str) -> str:
    """A module is stored in a code page, so anything but plain ASCII is spelled by its UTF-16 number."""
    parts = []
    for plain, other in re.findall(r"([ -~]+)|(.)", text, re.S):
        units = other.encode("utf-16-be").hex(" ", 2).upper().split()
        parts += ['"' + plain.replace('"', '""') + '"'] if plain else [f"ChrW(&H{unit})" for unit in units]
    return " & ".join(parts) or '""'


def _text(text: str) -> str:
    """Help in another script would make a line too long as a literal, so it is spelled in hexadecimal."""
    return literal(text) if text.isascii() else f'Spelled("{text.encode("utf-16-be").hex().upper()}")'


def _declared(parameter: Parameter) -> str:
    if parameter.repeats:
        return f"ParamArray {parameter.name}()"
    return f"Optional {parameter.name}" if parameter.optional else parameter.name


def _wrapper(function: CellFunction) -> str:
    if objection := next(objections(function), None):
        raise BayesError(tr("{name} cannot go into Excel: {objection}.", name=function.name, objection=objection))
    fixed = ", ".join(parameter.name for parameter in function.parameters if not parameter.repeats)
    repeating = next((parameter.name for parameter in function.parameters if parameter.repeats), None)
    # VBA will not pass a ParamArray on, only a copy of it.
    copy = f"    Dim argsArray As Variant\n    argsArray = {repeating}\n" if repeating else ""
    rest = "argsArray" if repeating else "Array()"
    output = literal(WHY * function.explains) if function.output_position is None else "output"
    return f"""\
Public Function {function.name}({", ".join(map(_declared, function.parameters))})
{copy}    {function.name} = BayesdslCall("{function.name}", Array({fixed}), {rest}, {output})
End Function
"""


def _functions_module() -> str:
    wrappers = "\n".join(map(_wrapper, FUNCTIONS.values()))
    errors = "\n".join(
        f'    If cell = "{name}" Then BayesdslCell = CVErr({code})' for name, code in _ERROR_CODES.items()
    )
    return f"""\
' {SIGNATURE}
Option Explicit

{wrappers}
Private Function BayesdslCall(functionName As String, fixed As Variant, rest As Variant, Optional output) As Variant
    Dim values() As Variant, position As Long, reason As String
    On Error GoTo failed
    ReDim values(0 To UBound(fixed) + UBound(rest) + 1)
    For position = 0 To UBound(fixed)
        values(position) = BayesdslValue(fixed(position))
    Next position
    For position = 0 To UBound(rest)
        values(UBound(fixed) + 1 + position) = BayesdslValue(rest(position))
    Next position
    BayesdslCall = BayesdslAnswer(BayesdslServer().CallUDF("{UDF_MODULE}", functionName, values))
    Exit Function
failed:
    reason = Left(Err.Description, 255)
    If BayesdslAsksWhy(output) Then BayesdslCall = reason Else BayesdslCall = CVErr({_ERROR_CODES[MISTAKE]})
End Function

Private Function BayesdslAsksWhy(Optional output) As Boolean
    On Error GoTo notText
    BayesdslAsksWhy = (Left(LCase(Trim(BayesdslValue(output))) & " ", {len(WHY) + 1}) = "{WHY} ")
notText:
End Function

' Python can only send the name of an error.
Private Function BayesdslCell(ByVal cell As Variant) As Variant
    BayesdslCell = cell
    If VarType(cell) <> vbString Then Exit Function
{errors}
End Function

Private Function BayesdslAnswer(ByVal answer As Variant) As Variant
    Dim down As Long, across As Long
    If Not IsArray(answer) Then
        BayesdslAnswer = BayesdslCell(answer)
        Exit Function
    End If
    For down = LBound(answer, 1) To UBound(answer, 1)
        For across = LBound(answer, 2) To UBound(answer, 2)
            answer(down, across) = BayesdslCell(answer(down, across))
        Next across
    Next down
    BayesdslAnswer = answer
End Function

Private Function BayesdslValue(Optional argument As Variant) As Variant
    If Not IsObject(argument) Then
        BayesdslValue = argument
    ElseIf argument.Areas.Count > 1 Then
        ' Value2 would give the first area alone, and so a smaller sample.
        Err.Raise 1000, , "A range must be one block of cells."
    Else
        BayesdslValue = argument.Value2
    End If
End Function
"""


def _for_each_width(wide: str, narrow: str) -> str:
    return f"#If Win64 Then\n{wide}\n#Else\n{narrow}\n#End If"


def _array(expressions: Iterable[str]) -> str:
    return "Array( _\n        " + ", _\n        ".join(expressions) + ")"


def _server_module(interpreter: Interpreter) -> str:
    declarations = (
        f'Private Declare PtrSafe Function XLPyDLLActivateAuto Lib "{library_name(bits)}" '
        "(ByRef result As Variant, ByVal commandLine As String, ByVal mode As Long) As Long"
        for bits in (64, 32)
    )
    libraries = (f"    BayesdslLibraries = {_array(map(literal, interpreter.libraries(bits)))}" for bits in (64, 32))
    return f"""\
Option Explicit
Option Private Module

{_for_each_width(*declarations)}
Private Declare PtrSafe Function LoadLibraryA Lib "kernel32" (ByVal fileName As String) As LongPtr

Private libraryLoaded As Boolean

Public Function BayesdslCommand() As String
    BayesdslCommand = {literal(interpreter.server_command)}
End Function

Public Function BayesdslLibraries() As Variant
{_for_each_width(*libraries)}
End Function

Public Function BayesdslServer() As Object
    Dim candidate As Variant, result As Variant
    For Each candidate In BayesdslLibraries()
        If Not libraryLoaded Then libraryLoaded = (LoadLibraryA(CStr(candidate)) <> 0)
    Next candidate
    If Not libraryLoaded Then Err.Raise 1000, , "The xlwings library is missing. Run: bayesdsl excel doctor"
    If XLPyDLLActivateAuto(result, BayesdslCommand(), 1) <> 0 Then
        Err.Raise 1000, , "Python did not start. Run: bayesdsl excel doctor. " & result
    End If
    Set BayesdslServer = result
End Function
"""


def _description(function: CellFunction) -> str:
    return f"""\
    Application.MacroOptions Macro:="'" & ThisWorkbook.Name & "'!{function.name}", Category:="bayesdsl", _
        Description:={_text(function.help)}, _
        ArgumentDescriptions:={_array(_text(parameter.help) for parameter in function.parameters)}"""


def _workbook_module() -> str:
    descriptions = "\n".join(map(_description, FUNCTIONS.values()))
    return f"""\
Option Explicit

Private WithEvents host As Application

Private Sub Workbook_Open()
    Set host = Application
    DescribeFunctions
End Sub

' MacroOptions fails while no workbook is showing, as at start-up, so it is tried until it works.
Private Sub host_WorkbookActivate(ByVal Wb As Workbook)
    DescribeFunctions
End Sub

Private Function Spelled(units As String) As String
    Dim place As Long, text As String
    For place = 1 To Len(units) Step 4
        text = text & ChrW(Val("&H" & Mid(units, place, 4)))
    Next place
    Spelled = text
End Function

Private Sub DescribeFunctions()
    On Error GoTo later
{descriptions}
    Set host = Nothing
later:
    ThisWorkbook.Saved = True
End Sub
"""


def modules(interpreter: Interpreter) -> dict[str, str]:
    return {
        FUNCTIONS_MODULE: _functions_module(),
        "BayesdslConnection": _server_module(interpreter),
        "ThisWorkbook": _workbook_module(),
    }
