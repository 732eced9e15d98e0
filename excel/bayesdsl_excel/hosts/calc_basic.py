"""The LibreOffice Basic module that gives the functions their names in Calc."""

from bayesdsl_excel.declaration import ERROR_PREFIX, WHY, CellFunction
from bayesdsl_excel.functions import FUNCTIONS
from bayesdsl_excel.hosts import SIGNATURE

BRIDGE_FILE = "bayesdsl_bridge.py"


def _wrapper(function: CellFunction) -> str:
    # The prefix keeps clear of this Basic's keywords, which are more than VBA's and include Output.
    fixed = [parameter for parameter in function.parameters if not parameter.repeats]
    names = [f"the_{parameter.name}" for parameter in fixed]
    # All are optional, since Basic meets a missing argument with a dialog for every cell.
    declared = [f"Optional {name}" for name in names]
    lines = [f"Dim values({len(names) - 1}) As Variant"]
    lines += [
        f"If Not IsMissing({name}) Then values({position}) = BayesdslValue({name})"
        for position, name in enumerate(names)
    ]
    if len(fixed) < len(function.parameters):
        declared.append("ParamArray rest()")
        lines += [
            f"ReDim Preserve values({len(names)} + UBound(rest))",
            "For position = 0 To UBound(rest)",
            f"    values({len(names)} + position) = BayesdslValue(rest(position))",
            "Next position",
        ]
    place = function.output_position
    output = f'"{WHY * function.explains}"' if place is None else f"values({place})"
    lines.append(f'{function.name} = BayesdslCall("{function.name}", values, {output})')
    return "\n".join(
        [
            f"' {function.help}",
            *(f"'   {parameter.name}: {parameter.help}" for parameter in function.parameters),
            f"Function {function.name}({', '.join(declared)})",
            *(f"    {line}" for line in lines),
            "End Function\n",
        ]
    )


def source() -> str:
    wrappers = "\n".join(map(_wrapper, FUNCTIONS.values()))
    return f"""\
' {SIGNATURE}
' With this a reference arrives as a range, and not as an array that has a million cells for each whole column.
Option VBASupport 1
Option Compatible

Global BayesdslBridge As Object

{wrappers}
' A parameter that is ever followed by a dot takes only objects, hence the variable.
Private Function BayesdslValue(argument)
    Dim reference As Object, area As Object, contents
    If IsObject(argument) And Not IsArray(argument) Then
        Set reference = argument
        Set reference = reference.CellRange
        Set area = reference.getRangeAddress()
        If area.StartRow = area.EndRow And area.StartColumn = area.EndColumn Then
            ' One number is read here, which is quicker than in Python.
            contents = reference.getDataArray()
            BayesdslValue = contents
            If VarType(contents(0)(0)) = 5 Then Exit Function
        End If
        ' This calculates the range's formulas now. They may be ours, and Calc crashes if Python is what sets one off.
        reference.queryFormulaCells(com.sun.star.sheet.FormulaResult.ERROR)
        Set BayesdslValue = reference
    Else
        BayesdslValue = argument
    End If
End Function

Private Function BayesdslCall(functionName, values, wanted)
    Dim answer, provider
    On Error GoTo failed
    If IsNull(BayesdslBridge) Then
        Set provider = CreateUnoService("com.sun.star.script.provider.MasterScriptProviderFactory")
        Set BayesdslBridge = provider.createScriptProvider("").getScript( _
            "vnd.sun.star.script:{BRIDGE_FILE}$call?language=Python&location=user")
    End If
    answer = BayesdslBridge.invoke(Array(functionName, values), Array(), Array())
    If IsArray(answer) Then
        BayesdslCall = BayesdslGrid(answer)
    ElseIf IsEmpty(answer) Or IsNull(answer) Then
        BayesdslCall = BayesdslFailure( _
            "Python did not answer. Close LibreOffice and run: bayesdsl calc install", wanted)
    ElseIf Left(BayesdslText(answer), {len(ERROR_PREFIX)}) = "{ERROR_PREFIX}" Then
        BayesdslCall = BayesdslFailure(Mid(answer, {len(ERROR_PREFIX) + 1}), wanted)
    Else
        BayesdslCall = answer
    End If
    Exit Function
failed:
    BayesdslCall = BayesdslFailure("LibreOffice's own Python failed. It needs the script provider, " & _
        "and must not be started with another Python first on the PATH. " & Error(), wanted)
End Function

Private Function BayesdslText(argument) As String
    Dim reference As Object
    If VarType(argument) = 8 Then
        BayesdslText = argument
    ElseIf IsObject(argument) And Not IsArray(argument) Then
        Set reference = argument
        BayesdslText = reference.getCellByPosition(0, 0).String
    End If
End Function

' Calc shows CVErr as text, but makes #VALUE! of an array with three dimensions.
Private Function BayesdslFailure(reason, wanted)
    Dim unusable(0, 0, 0)
    If Left(LCase(Trim(BayesdslText(wanted))) & " ", {len(WHY) + 1}) = "{WHY} " Then
        BayesdslFailure = Left(reason, 255)
    Else
        BayesdslFailure = unusable
    End If
End Function

' Calc needs a two-dimensional array, and Python gives an array of arrays.
Private Function BayesdslGrid(rows)
    Dim row As Long, column As Long, cells
    Dim grid(UBound(rows), UBound(rows(0))) As Variant
    For row = 0 To UBound(rows)
        cells = rows(row)
        For column = 0 To UBound(cells)
            grid(row, column) = cells(column)
        Next column
    Next row
    BayesdslGrid = grid
End Function
"""
