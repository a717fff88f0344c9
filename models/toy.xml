<?xml version="1.0" encoding="UTF-8"?>
<!-- Created by libAntimony version v3.3.0 with libSBML version 5.21.2. -->
<sbml xmlns="http://www.sbml.org/sbml/level3/version2/core" level="3" version="2">
  <model metaid="toy" id="toy" substanceUnits="dimensionless" timeUnits="dimensionless" volumeUnits="dimensionless" extentUnits="dimensionless">
    <annotation>
      <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
        <rdf:Description rdf:about="#toy">
          <bqbiol:isDescribedBy>
            <rdf:Bag>
              <rdf:li rdf:resource="http://identifiers.org/doi/10.1098/rsfs.2012.0084"/>
            </rdf:Bag>
          </bqbiol:isDescribedBy>
        </rdf:Description>
      </rdf:RDF>
    </annotation>
    <listOfCompartments>
      <compartment metaid="toy.cell" id="cell" spatialDimensions="3" size="1" units="dimensionless" constant="true">
        <annotation>
          <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dcterms="http://purl.org/dc/terms/" xmlns:vCard="http://www.w3.org/2001/vcard-rdf/3.0#" xmlns:vCard4="http://www.w3.org/2006/vcard/ns#" xmlns:bqbiol="http://biomodels.net/biology-qualifiers/" xmlns:bqmodel="http://biomodels.net/model-qualifiers/">
            <rdf:Description rdf:about="#toy.cell">
              <bqbiol:is>
                <rdf:Bag>
                  <rdf:li rdf:resource="http://identifiers.org/GO:0005622"/>
                </rdf:Bag>
              </bqbiol:is>
            </rdf:Description>
          </rdf:RDF>
        </annotation>
      </compartment>
    </listOfCompartments>
    <listOfSpecies>
      <species id="s1" name="product" compartment="cell" initialConcentration="0.8" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="s2" name="free carrier" compartment="cell" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="s3" name="spent carrier" compartment="cell" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="s4" name="downstream product" compartment="cell" initialConcentration="0.4" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
    </listOfSpecies>
    <listOfParameters>
      <parameter id="carrier_total" value="0.6" units="dimensionless" constant="true"/>
      <parameter id="k1" value="4" units="dimensionless" constant="true"/>
      <parameter id="u1" value="1" units="dimensionless" constant="true"/>
      <parameter id="k2" value="1" units="dimensionless" constant="true"/>
      <parameter id="u2" value="1" units="dimensionless" constant="true"/>
      <parameter id="k3" value="0.1" units="dimensionless" constant="true"/>
      <parameter id="k4" value="0.5" units="dimensionless" constant="true"/>
      <parameter id="k5" value="1" units="dimensionless" constant="true"/>
    </listOfParameters>
    <listOfInitialAssignments>
      <initialAssignment symbol="s2">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <times/>
            <cn> 0.2 </cn>
            <ci> carrier_total </ci>
          </apply>
        </math>
      </initialAssignment>
      <initialAssignment symbol="s3">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <times/>
            <cn> 0.8 </cn>
            <ci> carrier_total </ci>
          </apply>
        </math>
      </initialAssignment>
    </listOfInitialAssignments>
    <listOfReactions>
      <reaction id="v1" reversible="false">
        <listOfReactants>
          <speciesReference species="s2" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="s1" stoichiometry="1" constant="true"/>
          <speciesReference species="s3" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> k1 </ci>
              <ci> u1 </ci>
              <ci> s2 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="v2" reversible="false">
        <listOfReactants>
          <speciesReference species="s3" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="s2" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> k2 </ci>
              <ci> u2 </ci>
              <ci> s3 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="v3" reversible="false">
        <listOfReactants>
          <speciesReference species="s1" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> k3 </ci>
              <ci> s1 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="v4" reversible="false">
        <listOfReactants>
          <speciesReference species="s1" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="s4" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> k4 </ci>
              <ci> s1 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="v5" reversible="false">
        <listOfReactants>
          <speciesReference species="s4" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> cell </ci>
              <ci> k5 </ci>
              <ci> s4 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
    </listOfReactions>
  </model>
</sbml>
